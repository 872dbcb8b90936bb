"""Build the site from freshly run notebooks: python -m tools.build NOTEBOOKS OUTPUT."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools import arm_weights, downloads, homework, slides
from tools.book_extension import repository_url
from tools.notebooks import BOOK, ROOT, chapters

LIVE = ROOT / "src" / "helpers" / "plots" / "live"


def build(notebooks: Path, output: Path) -> int:
    """Put the site in output/html. The book is copied, so no tracked file changes."""
    source = output / "source"
    for stale in (source, output / "html"):
        shutil.rmtree(stale, ignore_errors=True)
    shutil.copytree(BOOK, source / "book", ignore=shutil.ignore_patterns(".*"))
    shutil.copytree(ROOT / "tools", source / "tools")
    shutil.copytree(ROOT / "docs", source / "docs")
    shutil.copytree(LIVE, source / "book/_static/live", dirs_exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        homework.write(Path(folder))
        shutil.make_archive(str(source / "book" / "assignments"), "zip", folder)
    for name in ("_config.yml", "_toc.yml", "CHANGELOG.md"):
        shutil.copy(ROOT / name, source)
    for chapter in chapters():
        shutil.copy(notebooks / chapter.name, source / "book")
    weights = arm_weights.script(notebooks / arm_weights.CHAPTER)
    (source / "book/_static/live/arm-weights.js").write_text(weights, "utf-8")
    wheel = downloads.build_wheel(source / "book" / "_static")
    command = "from jupyter_book.cli.main import main; main()"
    options = ["--warningiserror", "--keep-going", "--nitpick", "--quiet"]
    built = subprocess.run([sys.executable, "-c", command, "build", source, *options])
    if built.returncode == 0:
        (source / "_build" / "html").replace(output / "html")
        downloads.prepare_sources(output / "html", repository_url(), wheel.name)
        slides.write(output / "html")
        print(f"The book is at {output / 'html' / 'index.html'}")
    return built.returncode


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1]), Path(sys.argv[2])))
