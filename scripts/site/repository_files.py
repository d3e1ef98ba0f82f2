"""An MkDocs hook that gives the site a page for each file outside docs/ that the manual links to.

So one link, such as `../examples/demo.py`, works both on a git host and in the site. Markdown stays Markdown,
a picture is copied, other text is shown as code, and a folder becomes a list of its files.
"""

import logging
import mimetypes
import os
import re
from pathlib import Path

from mkdocs.structure.files import File

FOLDER = "repository"  # in the site
# Code comes first, so that what only looks like a link inside it is passed over.
LINK = re.compile(
    r"""(?P<code>`+).*?(?P=code)|(?P<lead>\]\(|<img [^>]*?src=")(?P<path>[\w./-]+)(?=[)#" ])""", re.S
)

log = logging.getLogger("mkdocs.hooks.repository_files")


def on_files(files, config):
    site = Site(Path(config.docs_dir).resolve())
    pages = {file.src_uri: file for file in files.documentation_pages()}
    in_navigation = set(_pages_of(config.nav))
    for uri in sorted(in_navigation - pages.keys()):
        if uri.startswith(f"{FOLDER}/"):
            site.uri_of(site.root / uri.removeprefix(f"{FOLDER}/"))
    for uri, page in pages.items():
        page.content_string = site.relinked(page.content_string, site.docs / uri)

    listed = []
    for path in site.outside:  # it grows, as those pages link to further files
        uri = site.uri_of(path)
        if _is_picture(path):
            files.append(File.generated(config, uri, abs_src_path=str(path)))
            continue
        files.append(File.generated(config, uri, content=site.page_of(path)))
        if uri not in in_navigation:
            listed.append((path.relative_to(site.root).as_posix(), uri))
    if listed:
        config.nav.append({"Source files": [{title: uri} for title, uri in sorted(listed)]})
    return files


class Site:
    def __init__(self, docs):
        self.docs, self.root = docs, docs.parent
        self.outside = []

    def uri_of(self, path):
        """Where the site has that file or folder of the repository."""
        if path.is_relative_to(self.docs):
            return (path / "index.md" if path.is_dir() else path).relative_to(self.docs).as_posix()
        if path not in self.outside:
            self.outside.append(path)
        ending = "/index.md" if path.is_dir() else "" if path.suffix == ".md" or _is_picture(path) else ".md"
        return f"{FOLDER}/{path.relative_to(self.root).as_posix()}{ending}"

    def relinked(self, markdown, source):
        """The Markdown of the file or folder `source`, with its links pointing into the site."""
        folder, here = source if source.is_dir() else source.parent, Path(self.uri_of(source)).parent

        def relink(match):
            if match["code"]:
                return match[0]
            target = (folder / match["path"]).resolve()
            if not (target.exists() and target.is_relative_to(self.root)):
                log.warning(
                    "%s links to %s, which does not exist", source.relative_to(self.root), match["path"]
                )
                return match[0]
            return match["lead"] + Path(os.path.relpath(self.uri_of(target), here)).as_posix()

        return LINK.sub(relink, markdown)

    def page_of(self, path):
        if path.suffix == ".md":
            return self.relinked(path.read_text("utf-8"), path)
        head = f"---\nsearch:\n  exclude: true\n---\n# `{path.relative_to(self.root).as_posix()}`\n\n"
        if path.is_dir():
            names = sorted(each.name for each in path.iterdir() if _is_shown(each))
            return head + self.relinked("".join(f"- [`{name}`]({name})\n" for name in names), path)
        return f"{head}``````{_language_of(path)}\n{path.read_text('utf-8', 'replace')}\n``````\n"


def _pages_of(navigation):
    if isinstance(navigation, str):
        return [navigation]
    entries = navigation.values() if isinstance(navigation, dict) else navigation
    return [page for entry in entries for page in _pages_of(entry)]


def _is_picture(path):
    return (mimetypes.guess_type(path)[0] or "").startswith("image/")


def _is_shown(path):
    return not path.name.startswith((".", "__pycache__")) and path.suffix != ".spv"


def _language_of(path):
    if path.suffix in (".vert", ".frag", ".comp"):
        return "glsl"
    return path.suffix[1:] or ("sh" if path.read_bytes().startswith(b"#!/usr/bin/env bash") else "text")
