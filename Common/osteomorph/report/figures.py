"""Pictures for reports. They use no pyplot, so any thread may draw them."""

import base64
import io
from dataclasses import dataclass

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image


@dataclass(frozen=True)
class Illustration:
    """A figure and the sentence that says what it shows. A case's first one is its thumbnail."""

    caption: str
    figure: Figure

    def image(self) -> Image.Image:
        # Matplotlib measures hidden ticks and every triangle to lay a figure out, which is half its time.
        for axes in self.figure.axes:
            if not axes.axison:
                axes.set(xticks=[], yticks=[])
            for collection in axes.collections:
                collection.set_in_layout(False)
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        return Image.frombuffer("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba())).convert("RGB")

    def embedded(self) -> tuple[str, str]:
        """The caption and the picture's address, as the templates take them."""
        return self.caption, data_address(jpeg(self.image()))


def jpeg(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "JPEG", quality=88, subsampling=0)
    return content.getvalue()


def data_address(jpeg_bytes: bytes) -> str:
    """An address that holds the picture itself, so that a page needs no other file."""
    return "data:image/jpeg;base64," + base64.b64encode(jpeg_bytes).decode()
