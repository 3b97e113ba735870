"""Drives the HTML report in headless Chromium."""

import itertools
import os
import shutil

import pytest
from support import run

MARKUP = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)><!--/*DATA*/"
BROWSER_FLAGS = (
    "--headless --disable-gpu --disable-quic --disable-dev-shm-usage --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1280,1000"
)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver on PATH (Debian: chromium, chromium-driver)")
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium (Debian: python3-selenium)")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in BROWSER_FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(service=webdriver.chrome.service.Service(driver), options=options) as opened:
        yield opened


class Page:
    def __init__(self, browser, work):
        self.browser, self.work, self.file = browser, work, work.folder / "report.html"

    def open(self, logs):
        """Returns the JSON report of the same scan."""
        report = self.work.scan(logs, "--html", self.file)
        self.browser.get(self.file.as_uri())
        return report

    def simulate(self, *options):
        return self.open(self.work.simulate(*options)[0])

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def count(self, selector):
        return self.browser.execute_script("return document.querySelectorAll(arguments[0]).length", selector)

    def texts(self, selector):
        return [element.text.strip() for element in self.all(selector)]

    def text(self, selector):
        return self.one(selector).text

    def search(self, query):
        """Returns the ranks of the labelled cells that match."""
        self.one("input").clear()
        self.one("input").send_keys(query)
        return [int(rank) for rank in self.texts(".cell:not(.dimmed) b")]


@pytest.fixture
def page(browser, work):
    yield Page(browser, work)
    # Script errors and whatever the Content-Security-Policy blocked end up here.
    assert browser.get_log("browser") == []


def test_mismatch_marks_the_culprit_and_the_field(page):
    report = page.simulate("--fault=count", "--trace", "--culprit=5")
    assert page.text("h1") == report["summary"]
    assert report["next_step"] in page.text("header")
    assert page.text(".command") == report["findings"][0]["command"]
    assert page.texts(".cell.culprit b") == ["5"]
    assert page.count(".cell.victim") == 15
    [marked] = page.texts(".operators mark")
    assert marked.startswith("count=") and marked in report["summary"]
    assert "rank 5" in page.text(".chain .root")
    for row in report["findings"][0]["evidence"]:
        assert row["file"] in page.text(".evidence") and row["text"] in page.text(".evidence")


def test_skipped_operator_is_shown_as_a_gap(page):
    page.simulate("--fault=skip", "--trace")
    assert page.texts(".operators mark") == ["no operator here"]


def test_lost_rank_has_its_heartbeat_and_console(page):
    report = page.simulate("--fault=exit", "--console", "--culprit=5")
    assert "Rank exited" in page.text("header")
    assert "Rank 5: LOST" in page.text(".timeline")
    assert page.count(".timeline tbody tr") == len(report["timeline"])
    assert "its console" in page.text(".evidence")
    labels = sorted((label.rect for label in page.all(".timeline text:not(.gap)")), key=lambda box: box["x"])
    assert len(labels) > 1
    assert all(left["x"] + left["width"] < right["x"] for left, right in itertools.pairwise(labels))


def test_deadlock_is_drawn_as_a_cycle(page):
    report = page.simulate("--fault=reorder")
    links = [link for link in report["findings"][0]["chain"] if link["in_cycle"]]
    assert len(links) > 1
    for link, box in zip(links, page.texts(".cycle .box"), strict=True):
        assert f"rank {link['ranks']}" in box and link["waits_in"] in box


def test_healthy_job_blames_nobody(page):
    page.simulate("--fault=none", "--trace", "--dp=1")
    assert "Clean" in page.text(".badge")
    assert page.count(".cell") == page.count(".cell.fine") == 8
    assert page.texts("h2") == ["8 ranks on 1 host"]


def test_undecided_job_has_candidates_and_no_culprit(page):
    report = page.simulate("--fault=all-stuck")
    assert "Undecided" in page.text(".badge")
    assert page.count(".cell.candidate") == len(report["findings"][0]["candidates"]) > 0
    assert page.count(".culprit") == 0


def test_settings_that_differ(page):
    report = page.simulate("--fault=link-tls")
    assert page.texts(".settings mark") == [row["value"] for row in report["settings"] if row["processes"] == 1] != []


def test_missing_logs_and_earlier_attempts(page):
    logs, _ = page.work.simulate("--fault=exit", "--uncollected", "--restarts=1", "--culprit=5")
    (logs / "broken.tar.gz").write_bytes(b"\x1f\x8b\x08 is not an archive")
    page.open(logs)
    assert "no logs from 1 rank" in page.text(".caution")
    assert page.texts(".cell.culprit b") == ["5"]
    assert page.count(".host") == 2
    assert "broken.tar.gz" in page.text(".unread")
    assert page.count(".attempts tbody tr") == 2


def test_second_fault_is_announced_and_opens(page):
    report = page.simulate("--fault=ecc", "--second-fault=oom")
    assert "1 more fault" in page.text("header")
    page.one(".findings summary").click()
    assert report["findings"][1]["next_step"] in page.text(".findings")


def test_search_and_click(page):
    report = page.simulate("--fault=count", "--dp=12", "--culprit=5")
    assert page.search("17") == [17]
    assert "rank 17 " in page.text(".details")
    assert page.search("worker-1") == list(range(8, 16))
    assert page.search("rank 3-5") == [3, 4, 5]
    assert page.search("Culprit") == page.search(f"pid {report['culprits'][0]['pid']}") == [5]
    assert page.search("no such thing") == []
    assert page.text("output") == "0 ranks found"
    page.all(".cell")[9].click()
    page.one("h2").click()
    assert "rank 9 · worker-1" in page.text(".details") and "timed out" in page.text(".details")


def test_dark_scheme_follows_the_browser(page):
    page.simulate("--fault=none")
    backgrounds = set()
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        backgrounds.add(page.one("body").value_of_css_property("background-color"))
    assert len(backgrounds) == 2


def test_markup_in_logs_and_folder_names_stays_text(page):
    logs, _ = page.work.simulate("--fault=count", "--culprit=5", name="<script>job")
    folder = "<script>alert(1)<b>&amp;"
    (logs / "worker-0").rename(logs / folder)
    for plog in logs.glob("*/debug/plog/*.log"):
        plog.write_text(plog.read_text().replace("dataType[", f"{MARKUP} dataType["))
    page.open(logs)
    assert MARKUP in page.text(".evidence")
    assert folder in page.text("header") and folder in page.text(".host")
    assert "<script>job" in page.browser.title
    assert page.count("script") == 2 and page.count("img") == 0


def test_policy_blocks_a_script_that_is_not_the_pages_own(page):
    page.simulate("--fault=none")
    page.file.write_text(page.file.read_text().replace("<main>", "<script>window.ran = true</script><main>", 1))
    page.browser.refresh()
    assert page.browser.execute_script("return window.ran") is None
    assert any("Content Security Policy" in entry["message"] for entry in page.browser.get_log("browser"))


def test_show_writes_the_same_page(work):
    logs, _ = work.simulate("--fault=count", "--trace")
    work.scan(logs, "--html", work.folder / "scan.html")
    run("show", work.result, "--html", work.folder / "show.html")
    assert (work.folder / "show.html").read_bytes() == (work.folder / "scan.html").read_bytes()


def test_16384_ranks(page):
    logs, truth = page.work.simulate("--workload=timeouts", "--relays=0")
    page.open(logs)
    shutil.rmtree(logs)
    culprit = truth["must"][0]["rank"]
    assert page.file.stat().st_size < 5_000_000
    assert page.count(".strip > .mark") == 16384
    assert page.texts(".cell.culprit b") == [str(culprit)]
    assert page.text(".ringed .flag") == f"rank {culprit}"
    page.one(".strip > .mark").click()
    assert page.texts(".cell.selected b") == ["0"]
    assert page.search("16383") == [16383]
