// PMIx's lists of keys and values, with failures as exceptions.
#pragma once

#include <pmix.h>
#include <roster/roster.h>

#include <cstdint>
#include <new>
#include <string>

namespace roster::pmix {

struct Failure {
  pmix_status_t status;
};

inline void check(pmix_status_t status) {
  if (status != PMIX_SUCCESS) throw Failure{status};
}

inline void check(roster_status status) {
  if (status == ROSTER_OK) return;
  throw Failure{status == ROSTER_ERROR_MEMORY ? PMIX_ERR_NOMEM : PMIX_ERR_BAD_PARAM};
}

class InfoList {
 public:
  InfoList() {
    PMIX_INFO_LIST_START(list_);
    if (list_ == nullptr) throw std::bad_alloc();
  }
  InfoList(const InfoList&) = delete;
  InfoList& operator=(const InfoList&) = delete;
  ~InfoList() { PMIX_INFO_LIST_RELEASE(list_); }

  void add_text(const char* key, const std::string& text) { add(key, text.c_str(), PMIX_STRING); }
  void add_rank(const char* key, pmix_rank_t rank) { add(key, &rank, PMIX_PROC_RANK); }
  void add_number(const char* key, std::uint32_t number) { add(key, &number, PMIX_UINT32); }
  void add_flag(const char* key, bool flag) { add(key, &flag, PMIX_BOOL); }
  void add_short(const char* key, std::uint16_t number) { add(key, &number, PMIX_UINT16); }

  void add_list(const char* key, const InfoList& inner) {
    pmix_data_array_t array = inner.to_array();
    pmix_status_t status = PMIX_SUCCESS;
    PMIX_INFO_LIST_ADD(status, list_, key, &array, PMIX_DATA_ARRAY);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
    check(status);
  }

  pmix_data_array_t to_array() const {
    pmix_data_array_t array{};
    pmix_status_t status = PMIX_SUCCESS;
    PMIX_INFO_LIST_CONVERT(status, list_, &array);
    check(status);
    return array;
  }

 private:
  void add(const char* key, const void* value, pmix_data_type_t type) {
    pmix_status_t status = PMIX_SUCCESS;
    PMIX_INFO_LIST_ADD(status, list_, key, value, type);
    check(status);
  }

  void* list_ = nullptr;
};

}  // namespace roster::pmix
