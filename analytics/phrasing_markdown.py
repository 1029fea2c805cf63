"""Markdown for OpenReview, in which users' text stays text."""

import re

# Besides Markdown's own marks: TeX's dollar, the braces of mail templates, and what makes a link.
_MARKUP = re.compile(
    r"[\\`*_{}\[\]<>|~$&#!@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)]", re.IGNORECASE
)


def escape_markdown(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))
