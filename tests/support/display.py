"""A real X server with no monitor: its pixels, and keys and clicks sent from outside the product."""

import contextlib
import os
import subprocess

from PIL import ImageGrab


class Screen:
    def __init__(self, name, size):
        self.name, self.size = name, size

    def grab(self):
        return ImageGrab.grab(xdisplay=self.name).convert("RGB")

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=os.environ | {"DISPLAY": self.name}, check=True)

    def key(self, name):
        self.xdotool("key", name)

    def click(self, x_px, y_px):
        self.xdotool("mousemove", round(x_px), round(y_px), "click", 1)


@contextlib.contextmanager
def virtual_display(width_px, height_px):
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-noreset",
        "-nolisten",
        "tcp",
        "-screen",
        "0",
        f"{width_px}x{height_px}x24",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield Screen(f":{int(server.stdout.readline())}", (width_px, height_px))
        finally:
            server.terminate()
