"""Checking a page in a browser."""

from dataclasses import replace

from bearingflow.datasets.simulator import FAULTS, simulate

LABELS = [
    "healthy",
    "驱动端深沟球轴承内圈故障电火花加工单点损伤直径零点一八毫米",
    "Outer race spall at six o'clock in the load zone of the drive-end bearing",
    "<script>alert(1)</script>",
    "W" * 60,
    "=1+1",
    "{{ 7 * 7 }} & </svg>",
    "внутреннее кольцо",
    "007",
    "$a_b$",
]

# Text that is tiny, leaves its picture or its table's frame, or lies on other text.
FLAWS = """() => {
  const flaws = [], box = element => element.getBoundingClientRect();
  for (const svg of document.querySelectorAll("svg")) {
    const frame = box(svg), texts = [...svg.querySelectorAll("text")].filter(t => t.textContent);
    if (frame.width && frame.width < 0.74 * svg.viewBox.baseVal.width)
      flaws.push(`tiny text: ${svg.ariaLabel}`);
    texts.forEach((text, n) => {
      const a = box(text);
      if (Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top,
                   a.bottom - frame.bottom) > 2) flaws.push(`cut off: ${text.textContent}`);
      for (const other of texts.slice(0, n)) {
        const b = box(other);
        if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
            && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3)
          flaws.push(`${text.textContent} lies on ${other.textContent}`);
      }
    });
  }
  for (const part of document.querySelectorAll("html, section, .scroll"))
    if (part.scrollWidth > part.clientWidth + 1) flaws.push(`too wide: ${part.textContent}`);
  return flaws;
}"""


def open_flawless(page, file):
    page.goto(file.as_uri())
    assert page.evaluate(FLAWS) == []
    assert page.locator("script, [src], link").count() == 0


def rig(load, labels=FAULTS, seconds=4):
    """A recording for each label. Past the fourth, the faults repeat on other specimens."""
    faults = ["healthy", *FAULTS[1:] * 3]
    recordings = (
        simulate(fault, load=load, specimen=n, seconds=seconds) for n, fault in enumerate(faults)
    )
    return [replace(r, label=label) for r, label in zip(recordings, labels, strict=False)]
