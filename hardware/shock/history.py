"""What the ledger says of one participant in one session, since the electrode was last attached."""

from dataclasses import dataclass

from trialrig.config.shocks import Titration
from trialrig.hardware.shock.ledger import Binding, Entry

# A clock that is corrected by more than this makes earlier entries untrustworthy.
_CLOCK_SLACK_S = 60


@dataclass
class Shock:
    request: str
    current_ma: float
    time_s: float
    rating: int | None


class History:
    def __init__(self, entries: list[Entry], binding: Binding, rules: Titration, now_s: float) -> None:
        self._rules = rules
        self._now_s = now_s
        in_session = [e for e in entries if (e["study"], e["session"]) == (binding.study, binding.session)]
        self.requests = {entry["request"] for entry in in_session if entry["event"] == "firing"}
        self._delivered = {entry["request"] for entry in in_session if entry["event"] == "delivered"}
        # A correction is a later rating of the same shock.
        self._ratings = {e["request"]: e["rating"] for e in in_session if e["event"] == "rated"}
        # What the operator was told of the last disarming, unless there has been an arming since.
        self.last_stop: str | None = None
        self._forget()
        for entry in in_session:
            if entry["event"] in ("armed", "disarmed"):
                self.last_stop = entry["text"] if entry["event"] == "disarmed" else None
            if entry["event"] == "electrode_reattached":
                self._forget()
            elif entry["setup"] == binding.setup:
                self._follow(entry)

    def _forget(self) -> None:
        self.shocks: list[Shock] = []
        # This current and all above it are never given again.
        self.stop_level_ma: float | None = None
        # The last titration's result, even if it has expired.
        self.titration: Entry | None = None
        self.loose_electrode_sign: str | None = None
        self._rated_since_check: list[tuple[float, int]] = []

    def _follow(self, entry: Entry) -> None:
        match entry["event"]:
            case "firing":
                rating = self._ratings.get(entry["request"])
                self.shocks.append(Shock(entry["request"], entry["current_ma"], entry["time_s"], rating))
                if self.titration and self.titration["current_ma"] != entry["current_ma"]:
                    self.titration = None
                if rating is not None:
                    self._follow_rating(entry["current_ma"], rating)
            case "stop_level":
                self._lower_stop_level(entry["current_ma"])
            case "electrode_checked":
                self.loose_electrode_sign = None
                self._rated_since_check = self._rated_since_check[-1:]
            case "titration_started":
                self.titration = None
            case "working_level":
                self.titration = entry

    def _follow_rating(self, current_ma: float, rating: int) -> None:
        rules = self._rules
        if rating >= rules.stop_rating:
            self._lower_stop_level(current_ma)
        if not rules.lowest_accepted <= rating <= rules.highest_accepted:
            self.titration = None
        before = max(
            (earlier for at_ma, earlier in self._rated_since_check if at_ma <= current_ma), default=0
        )
        if before - rating >= rules.sharp_drop:
            self.loose_electrode_sign = f"the rating fell from {before} to {rating} with no fall in current"
        elif rating == 0 and current_ma >= rules.felt_by_ma:
            self.loose_electrode_sign = f"nothing was felt at {current_ma:g} mA"
        self._rated_since_check.append((current_ma, rating))

    def _lower_stop_level(self, current_ma: float) -> None:
        self.stop_level_ma = min(current_ma, self.stop_level_ma or current_ma)

    def _is_recent(self, time_s: float) -> bool:
        return -_CLOCK_SLACK_S <= self._now_s - time_s <= self._rules.valid_for_h * 3600

    @property
    def last(self) -> Shock | None:
        """The last shock, unless it is too old to build on."""
        return self.shocks[-1] if self.shocks and self._is_recent(self.shocks[-1].time_s) else None

    @property
    def last_delivered(self) -> Shock | None:
        """The shock that a rating is of. One that was only counted may never have been felt."""
        felt = [shock for shock in self.shocks if shock.request in self._delivered]
        return felt[-1] if felt and self._is_recent(felt[-1].time_s) else None

    @property
    def working_ma(self) -> float | None:
        if self.titration and self._is_recent(self.titration["time_s"]) and not self.loose_electrode_sign:
            return float(self.titration["current_ma"])
        return None

    @property
    def points(self) -> list[tuple[float, int]]:
        return [(shock.current_ma, shock.rating) for shock in self.shocks if shock.rating is not None]
