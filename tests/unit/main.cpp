// Runs the unit tests with fixed seeds, and reports them in TAP for Automake to count.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

namespace {

class TapListener final : public testing::EmptyTestEventListener {
 public:
  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    std::cout << (result.Failed() ? "not ok " : "ok ") << ++count_ << " - "
              << test.test_suite_name() << '.' << test.name();
    if (result.Skipped()) std::cout << " # SKIP " << result.GetTestPartResult(0).message();
    std::cout << '\n';
  }
  void OnTestProgramEnd(const testing::UnitTest& /*unit*/) override {
    std::cout << "1.." << count_ << '\n';
  }

  int count_ = 0;
};

}  // namespace

int main(int count, char** arguments) {
  setenv("RC_PARAMS", "seed=20080703 max_success=300", 0);  // NOLINT(concurrency-mt-unsafe)
  testing::InitGoogleTest(&count, arguments);
  testing::UnitTest::GetInstance()->listeners().Append(new TapListener);
  return RUN_ALL_TESTS();
}
