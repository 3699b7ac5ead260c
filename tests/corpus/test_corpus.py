"""Runs every case on every host, backend and tier, and judges what the hosts saw."""

import json
import re
from functools import cache, cached_property
from pathlib import Path

import harness
import pytest
from corpus.corpus_format import matches, parse, read_cases
from corpus.fixture_library import link_line

HERE = Path(__file__).parent
CASES = [case for path in sorted(HERE.glob("cases/*.cases")) for case in read_cases(path)]
ROUNDS = 3
COUNTER = "extern fn corpus_entered() -> i64"
NOISE = re.compile(r".*(AddressSanitizer failed to allocate|disabling flag --expose_wasm).*\n")


def as_lua(data):
    match data:
        case dict():
            return "{" + ",".join(f"{key}={as_lua(value)}" for key, value in data.items()) + "}"
        case list():
            return "{" + ",".join(map(as_lua, data)) + "}"
    return json.dumps(data, ensure_ascii=False)


# How to start each host, its runner, and how to write data for it.
HOSTS = {
    "python": (harness.python, "run_cases.py", json.dumps),
    "lua": (harness.lua, "run_cases.lua", lambda job: "return " + as_lua(job)),
    "node": (harness.node_with_gc, "run_cases.js", json.dumps),
    "c": (harness.corpus_runner, "run_cases.cpp", json.dumps),
}

# The backend that serves, and the environment.
DENIED = {"ISTHMUS_BACKEND": "", "CORPUS_DENY": "1"}
EVERYWHERE = {
    f"{backend}, {tier} tier": (backend, {"ISTHMUS_BACKEND": backend, "ISTHMUS_TIER": variable})
    for backend in ("jit", "libffi")
    for tier, variable in (("fastest", ""), ("general", "general"))
} | {"executable memory denied": ("libffi", DENIED)}
# While a callback lives, every call into its library takes another path.
CALLBACKS_LAST = "jit, fastest tier, before any callback"
EVERYWHERE[CALLBACKS_LAST] = EVERYWHERE["jit, fastest tier"]
THROUGH_JSON = "from its JSON manifest"
EVERYWHERE[THROUGH_JSON] = EVERYWHERE["jit, fastest tier"]
NO_EVAL = "--disallow-code-generation-from-strings"
BUILT = {
    f"aot, {tier} tier": ("aot", {"ISTHMUS_TIER": variable, "CORPUS_DENY": "1"})
    for tier, variable in (("fastest", ""), ("general", "general"))
}
# These would fail the build, as tests/builder shows, so a built program goes without them.
UNLINKABLE = re.compile(r"^.*\b(absent|absent_variable|unknown_version)\b.*$", re.MULTILINE)
SETTINGS = {
    "python": EVERYWHERE,
    "lua": EVERYWHERE | BUILT,
    "c": EVERYWHERE,
    "node": EVERYWHERE
    | {
        # V8 cannot do without executable memory unless it is told to.
        "executable memory denied": ("libffi", DENIED | {"NODE_OPTIONS": "--jitless"}),
        "no code from strings": ("jit", {"ISTHMUS_BACKEND": "jit", "NODE_OPTIONS": NO_EVAL}),
        "through .async": ("jit", {"ISTHMUS_BACKEND": "jit", "CORPUS_ASYNC": "1"}),
    },
}


@cache
def capabilities():
    """Whether each backend or host executes each thing, by (its name, the thing's name)."""
    table = {}
    for block in harness.output_of(harness.cli("capabilities")).split("\n\n")[1:]:
        heading, *rows = (re.split(r" {2,}", line.strip()) for line in block.splitlines())
        for name, *answers in rows:
            for column, answer in zip(heading[1:], answers, strict=True):
                table[column, name] = answer == "yes"
    return table


def is_refused(step, host, backend):
    if step.capability is None:
        return False
    column = backend if (backend, step.capability) in capabilities() else host
    return not capabilities()[column, step.capability]


def steps_of(case, host, setting):
    steps = [step for step in case.steps if step.is_for(host)]
    return [step for step in steps if setting not in BUILT or not UNLINKABLE.match(step.line)]


def leaves_a_callback(case):
    return any("save(" in step.line for step in case.steps)


class Runs:
    """Runs many cases in one process, and starts another after a case that ends it."""

    def __init__(self, link, folder):
        self.link = link
        self.job = folder / "job"
        self.outcomes = {}
        self.endings = []
        self.manifests = {}

    def manifest_of(self, declarations):
        if declarations not in self.manifests:
            source = self.job.with_name(f"cases{len(self.manifests)}.ffi")
            source.write_text(declarations, encoding="utf-8")
            manifest = source.with_suffix(".json")
            harness.output_of(harness.cli("manifest", source, "-o", manifest))
            assert harness.output_of(harness.cli("manifest", manifest)) == manifest.read_text()
            self.manifests[declarations] = str(manifest)
        return self.manifests[declarations]

    @cached_property
    def program(self):
        """The Lua runner, built with the declarations of every case."""
        sources = {f"{case.file}.ffi": UNLINKABLE.sub("", case.declarations) for case in CASES}
        sources["counter.ffi"] = COUNTER
        folder = self.job.parent
        for name, declarations in sources.items():
            (folder / name).write_text(self.link + declarations, encoding="utf-8")
        runner = HERE / "runners" / "run_cases.lua"
        harness.output_of(harness.cli("build", runner, *sources, "-o", "program", cwd=folder))
        for name in sources:
            (folder / name).unlink()
        return folder / "program"

    def start(self, cases, host, setting):
        start, runner, write = HOSTS[host]
        job = {
            "counter": self.link + COUNTER,
            "rounds": ROUNDS,
            "cases": [
                {
                    "declarations": self.link + case.declarations,
                    "steps": [step.tree for step in steps_of(case, host, setting)],
                }
                for case in cases
            ],
        }
        if setting == THROUGH_JSON:
            for case in job["cases"]:
                case["manifest"] = self.manifest_of(case["declarations"])
        if setting in BUILT:
            job["counter_manifest"] = "counter.ffi"
            for case, listed in zip(cases, job["cases"], strict=True):
                listed["manifest"] = f"{case.file}.ffi"
        self.job.write_text(write(job), encoding="utf-8")
        variables = SETTINGS[host][setting][1]
        if setting in BUILT:
            return harness.run([self.program, self.job], preload=False, **variables)
        return start(HERE / "runners" / runner, self.job, **variables)

    def run(self, cases, host, setting):
        finished = self.start(cases, host, setting)
        ending = f"{host} ({setting}) ended with {finished.returncode}:\n{finished.stderr}"
        lines = finished.stdout.splitlines()
        for index, case in enumerate(cases):
            count = ROUNDS * len(steps_of(case, host, setting))
            own, lines = lines[:count], lines[count:]
            if len(own) < count:
                place = (steps_of(case, host, setting) * ROUNDS)[len(own)].place
                self.outcomes[case, host, setting] = f"at {place}, {ending}"
                return self.run(cases[index + 1 :], host, setting)
            self.outcomes[case, host, setting] = [json.loads(line) for line in own]
        if finished.returncode != 0 or NOISE.sub("", finished.stderr):
            self.endings.append(ending)
        return None

    def outcomes_of(self, case, host, setting):
        if (case, host, setting) not in self.outcomes:
            together = [other for other in CASES if not other.is_alone]
            if setting == CALLBACKS_LAST:
                together.sort(key=leaves_a_callback)
            self.run([case] if case.is_alone else together, host, setting)
        outcomes = self.outcomes[case, host, setting]
        if isinstance(outcomes, str):
            pytest.fail(outcomes, pytrace=False)
        return outcomes


@pytest.fixture(scope="session")
def runs(native, tmp_path_factory):
    return Runs(link_line(native), tmp_path_factory.mktemp("corpus"))


def holds(message, word):
    return re.search(rf"(?<!\w){re.escape(word)}(?!\w)", message) is not None


def fault_in(step, entered, outcome, refused):
    error, words = ("UnsupportedError", []) if refused else (step.error, step.words)
    if outcome[0] != "error":
        is_right = error is None and (step.value is None or matches(step.value, outcome))
        return None if is_right else f"gave {str(outcome)[:400]}"
    message = bytes.fromhex(outcome[2]).decode(errors="replace")
    if outcome[1] != error or not all(holds(message, word) for word in words):
        return f"raised {outcome[1]}: {message}"
    if (entered > 0) != (step.runs_c and not refused):
        return f"raised after {entered} calls in C: {message}"
    return None


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.file}: {case.name}")
def test_case(runs, case, host):
    faults = {}
    first_errors = {}
    for setting, (backend, _) in SETTINGS[host].items():
        steps = steps_of(case, host, setting)
        for index, (entered, outcome) in enumerate(runs.outcomes_of(case, host, setting)):
            step = steps[index % len(steps)]
            refused = is_refused(step, host, backend)
            fault = fault_in(step, entered, outcome, refused)
            is_error = fault is None and outcome[0] == "error" and not refused
            if is_error and first_errors.setdefault(step.place, outcome) != outcome:
                fault = f"raised in other words than at first: {bytes.fromhex(outcome[2])}"
            if fault is not None:
                when = f"{setting}, {'hot' if index >= len(steps) else 'cold'}"
                faults.setdefault(step.place, f"{step.place}: {step.line}\n  {when}: {fault}")
    if faults:
        pytest.fail("\n".join(faults.values()), pytrace=False)


def test_no_guard_drops_a_step_by_misspelling_a_host():
    guards = {step.guard for case in CASES for step in case.steps if step.capability is None}
    named = {host for guard in guards - {""} for host in guard.removeprefix("not ").split(", ")}
    assert named <= HOSTS.keys()


def test_every_host_ends_cleanly_and_in_silence(runs):
    for host in HOSTS:
        for setting in SETTINGS[host]:
            runs.outcomes_of(CASES[0], host, setting)
    assert not runs.endings, "\n".join(runs.endings)


@pytest.mark.parametrize(
    ("expected", "seen"),
    [
        ("1", ["real", "0x1p0"]),
        ("1", ["bool", True]),
        ("0.0", ["real", "-0x0p0"]),
        ("'a'", ["bytes", "61"]),
        ("null", ["nothing"]),
        ("2**64 - 1", ["int64", "-1"]),
        ("u64(2**64 - 1)", ["int", "-1"]),
        ("number(1)", ["bigint", "1"]),
        ("bigint(1)", ["number", "1"]),
        ("2**53", ["number", "9007199254740992"]),
        ("0", ["number", "-0"]),
        ("0.0", ["number", "-0"]),
        ("1.0", ["bigint", "1"]),
        ("[1]", ["list", ["int", "1"], ["int", "1"]]),
        ("1, 2", ["list", ["int", "1"], ["int", "2"]]),
        ("{x: 1}", ["struct", ["y", ["int", "1"]]]),
    ],
)
def test_the_judge_tells_near_values_apart(expected, seen):
    assert not matches(parse(expected), seen)
