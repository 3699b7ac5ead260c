// signature_trials FOLDER COUNT SEED [TARGET [COMPILER]]
//
// Checks COUNT signatures, from SEED on, against each compiler whose code this CPU runs.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "abi/describe.hpp"
#include "signatures/c_source.hpp"
#include "signatures/draw.hpp"
#include "signatures/shrink.hpp"
#include "signatures/trial.hpp"

namespace isthmus::signatures {
namespace {

using sketch::Function;

constexpr std::size_t batch_size = 250;

void say(const std::string& line) {
  std::puts(line.c_str());
  std::ignore = std::fflush(stdout);
}

class Series {
 public:
  Series(const Compiler& compiler, const std::string& folder)
      : compiler_(compiler),
        name_(text("{} {}", compiler.target.triple(), compiler.name)),
        stem_(text("{}/{}-{}", folder, compiler.target.triple(), compiler.name)) {}

  Result<> run(std::size_t count, std::uint64_t first_seed) {
    std::uint64_t seed = first_seed;
    std::size_t refusals = 0;
    for (std::size_t done = 0; done < count; done += batch_size) {
      std::vector<Function> functions;
      std::vector<std::uint64_t> seeds;
      for (; functions.size() < std::min(batch_size, count - done); ++seed) {
        Function function = draw_function(compiler_.target, seed);
        if (strays(function)) continue;
        functions.push_back(std::move(function));
        seeds.push_back(seed);
      }
      auto outcome = try_functions(compiler_, functions, stem_);
      if (!outcome) return failure_of(outcome);
      if (const auto& fault = outcome->fault) {
        return report(seeds[fault->index], functions[fault->index], fault->what);
      }
      refusals += outcome->refusals;
    }
    say(text("{}: {} signatures agree ({} more set aside for this compiler; {} refusals by libffi)",
             name_, count, seed - first_seed - count, refusals));
    return {};
  }

 private:
  [[nodiscard]] bool strays(const Function& function) const {
    return compiler_.strays(sketch::Types(compiler_.target).signature(function));
  }

  void shrink(Function& function, std::string& what) const {
    while (true) {
      std::vector<Function> simpler = simpler_functions(function);
      std::erase_if(simpler, [&](const Function& each) { return strays(each); });
      if (simpler.empty()) return;
      const Outcome outcome = try_functions(compiler_, simpler, stem_).value_or(Outcome{});
      if (!outcome.fault) return;
      function = simpler[outcome.fault->index];
      what = outcome.fault->what;
    }
  }

  [[nodiscard]] Failure report(std::uint64_t seed, Function function, std::string what) const {
    shrink(function, what);
    const Case smallest(compiler_.target, function, 0);
    const auto placement = place(compiler_.target, smallest.signature);
    const PlacementText ours = placement ? describe(*placement) : PlacementText{};
    return fail(ErrorKind::value, "{}: seed {} fails. {}, in\n{}\nWe place it as ({}) -> {}", name_,
                seed, what, smallest.declaration(), join(ours.arguments, " | "), ours.result);
  }

  const Compiler& compiler_;
  std::string name_;
  std::string stem_;
};

int run_series(const std::vector<std::string>& words) {
  std::size_t series = 0;
  int status = 0;
  for (const Compiler& compiler : compilers()) {
    if (words.size() < 3 || (words.size() > 3 && words[3] != compiler.target.triple()) ||
        (words.size() > 4 && words[4] != compiler.name)) {
      continue;
    }
    ++series;
    const auto ran = Series(compiler, words[0]).run(std::stoull(words[1]), std::stoull(words[2]));
    if (ran) continue;
    say(ran.error().message);
    status = 1;
  }
  if (series != 0) return status;
  say("usage: signature_trials FOLDER COUNT SEED [TARGET [COMPILER]]");
  return 2;
}

}  // namespace
}  // namespace isthmus::signatures

int main(int count, char** words) {
  return isthmus::signatures::run_series({words + 1, words + count});
}
