#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace roster {

// A growing array of plain values. Unlike std::vector it neither clears the room that it makes
// nor copies a large block to grow it, so each page is touched once.
template <typename Value>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) {
    end_at(std::copy_n(other.data_, other.size_, room_for(other.size_)));
  }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  std::size_t size() const { return size_; }
  const Value* data() const { return data_; }
  Value& operator[](std::size_t index) { return data_[index]; }
  const Value& operator[](std::size_t index) const { return data_[index]; }

  // Returns where the next `count` values may be written; end_at() then keeps them.
  Value* room_for(std::size_t count) {
    if (capacity_ - size_ < count) grow(size_ + count);
    return data_ + size_;
  }
  void end_at(const Value* end) { size_ = end - data_; }

  void push(const Value& value) {
    *room_for(1) = value;
    ++size_;
  }
  void clear() { size_ = 0; }

 private:
  // A small block is copied when it grows, so it takes long strides; unused room costs nothing.
  [[gnu::noinline]] void grow(std::size_t least) {
    constexpr std::size_t small_bytes = std::size_t{128} << 10;
    const std::size_t capacity =
        std::max(least, capacity_ * (capacity_ * sizeof(Value) < small_bytes ? 16 : 2));
    void* moved = std::realloc(data_, capacity * sizeof(Value));
    if (moved == nullptr) throw std::bad_alloc();
    data_ = static_cast<Value*>(moved);
    capacity_ = capacity;
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  Value* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace roster
