"""The program as it is installed: under a prefix, from the .deb and from a clone."""

import os
import re
import shutil
import subprocess

import pytest
from support import BUILD, SOURCE, pids, run

COMMANDS = ["scan", "show", "diff", "batch", "history"]
OPTION = r"(?<![\w-])--?[A-Za-z][\w-]*"


def output_of(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_finds_the_culprit(program, work):
    logs, truth = work.simulate("--fault", "count", "--trace")
    for processes in None, 2:
        report = work.scan(logs, "--html", "page.html", program=program, processes=processes, cwd=work.folder)
        assert pids(report["culprits"]) == pids(truth["must"])


def options_in_help(command):
    columns = re.findall(r"^ +(-\S+(?: --\S+)?)", run(command, "--help").stdout, re.MULTILINE)
    options = set(re.findall(OPTION, " ".join(columns)))
    assert "--help" in options
    return options


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_man_page_names_every_option_and_no_other(prefix):
    page = prefix / "share/man/man1/hccl-audit.1"
    text = output_of("man", "--local-file", page, env={**os.environ, "LC_ALL": "C", "MANWIDTH": "200"})
    documented = set(re.findall(OPTION, text.partition("EXAMPLES")[0])) - {"--mpi", "--exclude"}  # Slurm's
    assert documented == {"--version"}.union(*map(options_in_help, COMMANDS))


def complete(prefix, *words):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _hccl_audit "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/hccl-audit"
    return set(output_of("bash", "-c", script, completion, "hccl-audit", *words).split())


def test_completion_offers_the_commands_and_leaves_files_to_bash(prefix):
    assert complete(prefix, "") == {*COMMANDS, "--help", "--version"}
    assert complete(prefix, "s") == {"scan", "show"}
    assert complete(prefix, "scan", "") == set()


@pytest.mark.parametrize("command", COMMANDS)
def test_completion_offers_the_options_in_help(prefix, command):
    assert complete(prefix, command, "--") == {option for option in options_in_help(command) if len(option) > 2}


def test_program_from_the_deb(work):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("building a .deb needs dpkg-dev")
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", work.folder, cwd=work.folder)
    (package,) = work.folder.glob("hccl-audit_*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    for library in "openmpi", "hdf5", "glib", "pcre2", "archive", "jansson":
        assert f"lib{library}" in depends
    output_of("dpkg-deb", "--extract", package, work.folder / "root")
    usr = work.folder / "root/usr"
    scripts = {path.name for path in (SOURCE / "jobs").iterdir()} - {"demo.sh"}
    assert {path.name for path in (usr / "share/hccl-audit/jobs").iterdir()} == scripts
    assert_finds_the_culprit(usr / "bin/hccl-audit", work)


def test_program_from_a_clone_outlives_the_clone(work):
    if not (SOURCE / ".git").exists():
        pytest.skip("the source is not a git checkout")
    clone = work.folder / "clone"
    output_of("git", "clone", SOURCE.as_uri(), clone)
    output_of("cmake", "-S", clone, "-B", clone / "build", "-DHA_TESTS=OFF")
    output_of("cmake", "--build", clone / "build", "-j", str(os.cpu_count()))
    output_of("cmake", "--install", clone / "build", "--prefix", work.folder / "prefix")
    shutil.rmtree(clone)
    assert_finds_the_culprit(work.folder / "prefix/bin/hccl-audit", work)


def test_demo_audits_simulated_or_given_logs(work):
    demo = {"program": SOURCE / "jobs/demo.sh", "cwd": work.folder, "timeout": 900}
    done = run(**demo, env={"HCCL_AUDIT_BUILD": str(BUILD)})
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stderr and "op_mismatch" in done.stdout and "64 ranks" in done.stdout
    logs, _ = work.simulate("--fault", "stuck")
    done = run(logs.name, **demo, env={"HCCL_AUDIT_BUILD": str(BUILD)})
    assert done.returncode == 1, done.stderr
    assert "simulated" not in done.stderr and "rank_stuck" in done.stdout
