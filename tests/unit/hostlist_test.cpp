#include <algorithm>

#include "generators.hpp"
#include "hostlist/expression.hpp"
#include "hostlist/index.hpp"
#include "hostlist/sets.hpp"
#include "slurm_peer.hpp"
#include "text/lines.hpp"

namespace roster::test {
namespace {

// An expression of up to three brackets, and its names worked out the plain way.
std::pair<std::string, Names> random_expression(bool with_tail) {
  std::string expression;
  std::vector<Names> brackets;
  for (int b = pick(1, 3); b > 0; --b) {
    const std::string before =
        one_of({"n", "r0", "-x"}) + std::string(expression.empty() ? "" : "c");
    const std::string text = expression.empty() ? "a" + before : before;
    expression += text + '[';
    Names& values = brackets.emplace_back();
    for (int ranges = pick(1, 3); ranges > 0; --ranges) {
      const int low = one_of({0, 8, 97, 999, 123456, 9999995}) + pick(0, 2);
      const int high = low + pick(0, 12);
      std::string first;
      append_number(first, low, pick(0, 4));
      expression += cat(first, high > low ? cat('-', high) : "", ranges > 1 ? ',' : ']');
      for (int value = low; value <= high; ++value)
        append_number(values.emplace_back(text), value, first.size());
    }
  }
  const std::string tail =
      with_tail ? one_of({"", "-ib", ".a.rather.long.domain.name.example.org"}) : "";
  Names prefixes{""};
  for (std::size_t b = 0; b + 1 < brackets.size(); ++b) {
    Names longer;
    for (const std::string& value : brackets[b]) {
      for (const std::string& prefix : prefixes) longer.push_back(prefix + value);
    }
    prefixes = longer;
  }
  Names names;
  for (const std::string& prefix : prefixes) {
    for (const std::string& value : brackets.back()) names.push_back(cat(prefix, value, tail));
  }
  return {expression + tail, names};
}

PROPERTY(Expand, MatchesThePlainWay) {
  const auto [expression, names] = random_expression(true);
  RC_ASSERT(to_names(expand(expression)) == names);
  RC_ASSERT(count_hosts(expression) == std::ssize(names));
}

PROPERTY(Fold, ExpandsToTheSameList) {
  const Names names = random_names();
  RC_ASSERT(to_names(expand(fold(to_list(names)))) == names);
}

PROPERTY(Bytes, CopyAndCompareAsTheLibraryDoes) {
  const std::string text =
      *rc::gen::container<std::string>(pick(0, 20), rc::gen::arbitrary<char>());
  std::string copy(text.size(), ' ');
  RC_ASSERT(copy_short(copy.data(), text) == copy.data() + copy.size() && copy == text);
  if (!copy.empty())
    copy[pick(0, static_cast<int>(copy.size()) - 1)] ^= static_cast<char>(pick(0, 1));
  RC_ASSERT(equal_short(copy, text) == (copy == text));
}

TEST(Name, EveryCharacterIsCheckedAtEveryLength) {
  for (std::size_t length = 1; length < 20; ++length) {
    for (std::size_t at = 0; at < length; ++at) {
      std::string name(length, 'n');
      EXPECT_NO_THROW(check_name(name));
      name[at] = '$';
      EXPECT_THROW(check_name(name), Error) << name;
    }
  }
}

TEST(Fold, WritesTheShortForm) {
  EXPECT_EQ(fold(expand("n08 n09 n10 n12 n12 m1 n9 n10 login")), "n[08-10,12,12],m1,n[9-10],login");
  EXPECT_EQ(fold(expand("n[1-2]-ib")), "n1-ib,n2-ib");
  EXPECT_EQ(fold(expand("n[1-70000]")), "n[1-65536,65537-70000]");
}

#ifdef HAVE_LIBSLURM
Names slurm_names(const std::string& expression) {
  Names names;
  const std::string text = SlurmList(expression.c_str()).expanded();
  for (const std::string_view name : split(text, ",")) names.emplace_back(name);
  return names;
}

PROPERTY(Libslurm, ExpandsAlike) {
  const auto [expression, names] = random_expression(false);
  RC_PRE(names.size() < 3000);
  RC_ASSERT(slurm_names(expression) == to_names(expand(expression)));
}

PROPERTY(Libslurm, ReadsOurFoldAndWeReadItsFold) {
  const Names names = random_names();
  const std::string ours = fold(to_list(names));
  RC_ASSERT(slurm_names(ours) == names);
  RC_ASSERT(to_names(expand(SlurmList(ours.c_str()).folded())) == names);
}

TEST(Libslurm, ReadsAFoldOfAWholeMachine) {
  const HostList machine = expand("nid[000001-160000]");
  EXPECT_EQ(expand(SlurmList(fold(machine).c_str()).expanded()), machine);
}
#else
TEST(Libslurm, Agrees) { GTEST_SKIP() << "built without libslurm"; }
#endif

PROPERTY(NameSet, KeepsFirstSeenOrder) {
  NameSet set;
  Names plain;
  for (const std::string& name : random_names()) {
    const auto seen = std::find(plain.begin(), plain.end(), name) - plain.begin();
    RC_ASSERT(set.find(name) == (seen < std::ssize(plain) ? Position(seen) : std::nullopt));
    RC_ASSERT(set.intern(name) == seen);
    if (seen == std::ssize(plain)) plain.push_back(name);
  }
  RC_ASSERT(to_names(set.list()) == plain);
}

TEST(HostMatcher, TakesOnlyAUniqueFirstLabel) {
  NameSet names;
  for (const std::string_view name : expand("a.x,b.x,b.y,10.0.0.1,C")) names.intern(name);
  HostMatcher reused;
  for (const auto& [name, position] : std::vector<std::pair<std::string, Position>>{
           {"A", 0}, {"b", {}}, {"b.y", 2}, {"10", {}}, {"10.0.0.2", {}}, {"c.z", 4}, {"", {}}}) {
    EXPECT_EQ(HostMatcher().find(names, name), position) << name;
    EXPECT_EQ(reused.find(names, name), position) << name;
  }
}

TEST(Sets, KeepTheFirstListsOrderAndRepeats) {
  const HostList a = expand("n3,n1,n3,n2");
  const HostList b = expand("n4,n3,n4");
  EXPECT_EQ(fold(unite(a, b)), "n[3,1,3,2,4]");
  EXPECT_EQ(fold(intersect(a, b)), "n[3,3]");
  EXPECT_EQ(fold(subtract(a, b)), "n[1-2]");
}

PROPERTY(LineReader, CountsRunsAsThePlainWayDoes) {
  std::string text;
  Names plain;
  for (int runs = pick(0, 30); runs > 0; --runs) {
    const std::string word = one_of<std::string>(
        {"a", "aa", "ab", "", "nid000001", "nid000002", std::string(9000, 'x')});
    const std::string line =
        cat(one_of({"", " "}), word, one_of({"\n", "\r\n", "\t# note\n", "#\n"}));
    for (int repeats = word.size() > 9 ? 2 : one_of({1, 2, 48, 48, 3000}); repeats > 0; --repeats) {
      text += line;
      if (!word.empty()) plain.push_back(word);
    }
  }
  if (!text.empty() && pick(0, 1) == 0) text.pop_back();
  Names read;
  LineReader(*open_memory(text), "f").for_each([&](const Line& line) {
    read.insert(read.end(), line.repeats, std::string(line.text));
  });
  RC_ASSERT(read == plain);
}

TEST(LineReader, NumbersLinesAcrossRuns) {
  const auto refuse_b = [](const Line& line) {
    if (line.text == "b") fail("no");
  };
  EXPECT_EQ(
      error_of([&] { LineReader(*open_memory("a\na\n\n\na\nb\nb\n"), "f").for_each(refuse_b); }),
      "f, line 6: no");
}

}  // namespace
}  // namespace roster::test
