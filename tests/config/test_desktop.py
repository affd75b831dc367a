import sys

import pytest

from trialrig.config import desktop
from trialrig.config.errors import InputError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems bring their own libraries")


def test_a_missing_library_is_named_with_its_package_only_where_it_is_needed(write, monkeypatch):
    rows = "library\tpackage\tneeded_by\nlibm.so.6\tlibc6\tany\nlibabsent.so.1\tlibabsent1\tx11\n"
    monkeypatch.setattr(desktop, "LIBRARIES", write("libraries.tsv", rows))
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    desktop.check_task_can_open()
    with pytest.raises(InputError, match=r"lacks libabsent\.so\.1\. .* apt install libabsent1$"):
        desktop.check_console_can_open()
