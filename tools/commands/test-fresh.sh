#!/usr/bin/env bash
# Build without unity, and run the property tests on a new seed: [--seed N] [FOLDER...].
source tools/common.sh

readonly tree=build/no-unity

seed=$((SRANDOM % 1000000 + 1))
if [[ ${1:-} == --seed ]]; then
  seed=${2:-}
  if [[ ! $seed =~ ^[1-9][0-9]{0,8}$ ]]; then
    echo "Usage: ./dev test-fresh [--seed N] [FOLDER...], where N is from 1 to 999999999" >&2
    exit 2
  fi
  shift 2
fi

# A property test takes its seed from TestSeed or from RapidCheck. Each folder is one program.
declare -A programs=()
while IFS= read -r folder; do
  program=$(sed -n 's/^orrery_test(\([a-z0-9_]*\).*/\1/p' "$folder/CMakeLists.txt")
  [[ -z $program ]] || programs[$folder]=$program
done < <(git grep --untracked -lE 'TestSeed\(|<rapidcheck' -- "${@:-tests}" | xargs -r dirname)
if ((${#programs[@]} == 0)); then
  echo "test-fresh: there are no property tests in $*" >&2
  exit 2
fi

need_groups build database
need_node
[[ -f $tree/build.ninja ]] || cmake --preset release -B "$tree" -DORRERY_UNITY=OFF --log-level=WARNING
# A file that relies on another file's includes fails here, so without a FOLDER all is compiled.
targets=("${programs[@]}")
(($#)) || targets=(all orrery_tests)
cmake --build "$tree" --parallel "$jobs" --target "${targets[@]}"

echo "test-fresh: the seed is $seed"
failed=()
for folder in "${!programs[@]}"; do
  ORRERY_TEST_SEED=$seed RC_PARAMS=seed=$seed "$tree/test-bin/${programs[$folder]}" --gtest_brief=1 ||
    failed+=("$folder")
done
if ((${#failed[@]})); then
  echo "test-fresh: failed; to repeat it: ./dev test-fresh --seed $seed ${failed[*]}" >&2
  exit 1
fi
echo "test-fresh: passed with seed $seed"
