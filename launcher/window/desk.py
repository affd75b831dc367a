"""The study, protocol and rig that the operator has chosen, and what has been read from them."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QObject, QSettings, pyqtSignal

from trialrig.config.folders import data_folder
from trialrig.config.protocol import Protocol
from trialrig.config.rig import Rig, load_rig
from trialrig.experiments.protocols import load_protocol
from trialrig.experiments.study.booking import computer_token
from trialrig.experiments.study.folder import Study
from trialrig.experiments.study.overview import Standing, overview
from trialrig.experiments.study.participants import Demographics, read_demographics, release_ids
from trialrig.experiments.study.spool import Spool, deliver_all
from trialrig.launcher.window.background import Worker

_Contents = tuple[list[Standing], dict[str, Demographics]]


class Desk(QObject):
    """The rig is remembered for this computer, and the protocol for each study. An empty rig is the keyboard."""

    study_opened = pyqtSignal()
    study_read = pyqtSignal()
    protocol_read = pyqtSignal()
    rig_read = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self)
        self.remembered = QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat, self)
        self.study: Study | None = None
        # On a slow share this lasts long enough to choose a protocol for the wrong study, or to start in it.
        self.opening = False
        self.standings: list[Standing] = []
        self.demographics: dict[str, Demographics] = {}
        self.protocol_source = self.rig_source = ""
        self.protocol: Protocol | None = None
        self.rig: Rig | None = None

    def restore(self) -> None:
        self.choose_rig(self.remembered.value("rig", "", str))
        if root := self.remembered.value("study", "", str):
            self.open_study(root)

    def open_study(self, root: str | Path, create: bool = False) -> None:
        left = self.study

        def read() -> tuple[Study, _Contents]:
            study = Study(root)
            if create:
                Spool(study).prepare()
            contents = self._read(study)
            if left:
                release_ids(left, computer_token())
            return study, contents

        def refused(why: str) -> None:
            self._recall_protocol()
            self.worker.failed.emit(why)

        self.opening = True
        self.choose_protocol("")
        self.worker.run(read, self._opened, refused)

    def refresh(self) -> None:
        if (study := self.study) is None:
            return

        def take(found: _Contents) -> None:
            if study is self.study:
                self.standings, self.demographics = found
                self.study_read.emit()

        self.worker.run(lambda: self._read(study), take)

    def choose_protocol(self, source: str) -> None:
        def take(protocol: Protocol | None) -> None:
            if source == self.protocol_source:
                self.protocol = protocol
                self.protocol_read.emit()

        self.protocol_source = source
        take(None)
        if source:
            self.remembered.setValue(self._protocol_key(), source)
            self.worker.run(lambda: load_protocol(source).protocol, take)

    def choose_rig(self, source: str) -> None:
        self.rig_source, self.rig = source, None
        self.rig_read.emit()
        self.remembered.setValue("rig", source)
        self.with_rig(lambda rig: None)

    def with_rig(self, then: Callable[[Rig], object]) -> None:
        """Read the rig again first, as a session does. Its file may have been edited since it was chosen."""
        source = self.rig_source

        def take(rig: Rig) -> None:
            if source == self.rig_source:
                if rig != self.rig:
                    self.rig = rig
                    self.rig_read.emit()
                then(rig)

        self.worker.run(lambda: load_rig(source or None), take)

    def close(self) -> None:
        self.remembered.sync()
        if study := self.study:
            self.worker.run(lambda: release_ids(study, computer_token()))
        self.worker.close()

    def _read(self, study: Study) -> _Contents:
        """On the worker's thread. What is still on this computer is filed first."""
        if undelivered := deliver_all():
            self.worker.failed.emit(" ".join(map(str, undelivered)))
        return overview(study), read_demographics(study)

    def _opened(self, found: tuple[Study, _Contents]) -> None:
        """All at once, or Erase could act on this study for a row of the last one."""
        self.study, (self.standings, self.demographics) = found
        self.remembered.setValue("study", str(self.study.root))
        self.study_opened.emit()
        self._recall_protocol()
        self.study_read.emit()

    def _recall_protocol(self) -> None:
        self.opening = False
        self.choose_protocol(self.remembered.value(self._protocol_key(), "", str))

    def _protocol_key(self) -> str:
        return (
            "protocols/" + hashlib.sha256(os.fsencode(self.study.root if self.study else "")).hexdigest()[:16]
        )
