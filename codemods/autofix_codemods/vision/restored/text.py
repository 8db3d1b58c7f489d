"""The sizes of text that Pillow used to give."""


def _getsize(font, text):
    """The width and height of one line, as Pillow's `getsize` gave them."""
    left, _, right, bottom = font.getbbox(text)
    return right - left, bottom


def _textsize(font, text, spacing=4):
    """The width and height of some lines, as Pillow's `textsize` gave them."""
    boxes = [font.getbbox(line) for line in text.split("\n")]
    width = max(right - left for left, _, right, _ in boxes)
    if len(boxes) == 1:
        return width, boxes[0][3]
    return width, len(boxes) * (font.getbbox("A")[3] + spacing) - spacing
