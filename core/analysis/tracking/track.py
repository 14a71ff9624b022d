"""One person as the tracker knows them."""

import math
from dataclasses import dataclass, field, replace

from passerby.core.analysis.decode import Frame
from passerby.core.analysis.motion import Motion
from passerby.core.analysis.tracking.find import (
    FAIR_SCORE,
    GOOD_SCORE,
    NEUTRAL_SCORE,
    SURE_SECOND_SCORE,
    Candidate,
    is_fair,
)
from passerby.core.analysis.tracking.flow import carried
from passerby.core.analysis.tracking.kalman import KalmanState
from passerby.core.analysis.tracking.vouching import Vouching
from passerby.core.analysis.views.best_views import BestViews
from passerby.core.geometry import Look, covered, iou
from passerby.core.sdk import Box, Floats

WEAK_US = 1_500_000
MOVING_EVIDENCE, STILL_EVIDENCE = 0.9, 1.0
"""The sum of scores above neutral that makes a sighting: three or four good looks."""
FIDGETING_SCORE, STILL_SCORE = 0.45, 0.5
FOLLOWED_S = 1.0
"""After this long unseen, someone is no longer matched look by look, and only a whole new track can be theirs."""
LOST_S = 10.0
LEFT_S = 1.0
UNPROVEN_S = 0.65
UNPROVEN_LOOKS = 30
INSIDE_SHARE = 0.6
REST_US = 1_000_000
"""How often someone who stands still is looked at."""
ALONE_US = 450_000
"""How often someone who walks alone in the open is looked at."""
UNDISTURBED_MISS_S = 0.02
STIR_SHARE = 0.04
STANDING_SPEED = 0.2
"""Heights a second: a quarter of a walk."""
REMEMBERED_LOOKS = 15
HARD_AFTER_S = 0.5
HARD_ROUGHNESS = 2.0
HARD_LEFT_S = 2.5
"""As LEFT_S, for someone who is seen only by a second opinion."""


@dataclass(eq=False)
class Track:
    first: KalmanState
    kalman: KalmanState
    """As of the last time that they were seen."""
    expected: KalmanState
    """As of the frame in hand."""
    latest: Candidate
    clothes: Floats
    looks: list[Look] = field(default_factory=list)
    """Those not yet reported."""
    best_views: BestViews = field(default_factory=BestViews)
    number: int | None = None
    """Given once it has proved to be a person."""
    cover: float = 0.0
    """The share of the latest box that overlaps someone else."""
    seen: int = 0
    clear_looks: float = 0.0
    score_sum: float = 0.0
    best_score: float = 0.0
    evidence: float = 0.0
    stirs: int = 0
    """How many looks showed a change in their box."""
    stirred_us: int = 0
    sought_us: int = 0
    unseen_s: float = 0.0
    fair_us: int = 0
    reported_us: int = -1
    """Of the last look that was reported."""
    usual_likeness: float = 0.8
    """Of one look to their clothes. It is higher in grey pictures, where everyone looks more alike."""
    came_from_edge: bool = False
    is_alone: bool = False
    was_alone: bool = False
    """Whether no other sighting was near when they were last found."""
    was_panned: bool = False
    """Whether the camera has moved since then."""
    was_glimpsed_surely: bool = False
    """Whether they came into a frame so long after the one before that there may be no other look at them."""
    was_joined: bool = False
    """Whether it turned out to be a piece of another track."""
    has_moved: bool = False
    is_hard: bool = False
    """Whether it takes the second opinion to find them. Optical flow then carries them from one to the next."""
    is_carried: bool = False
    """Whether `expected` comes from that flow."""
    vouching: Vouching = field(default_factory=Vouching)

    @classmethod
    def start(cls, candidate: Candidate) -> "Track":
        kalman = KalmanState.start(candidate.look.at_us, candidate.look.box_xyxy)
        return cls(
            kalman,
            kalman,
            kalman,
            candidate,
            candidate.clothes,
            stirred_us=kalman.at_us,
            came_from_edge=candidate.is_at_edge,
        )

    @property
    def is_followed(self) -> bool:
        return self.unseen_s <= FOLLOWED_S

    @property
    def is_undisturbed(self) -> bool:
        """Nothing has changed where they were since before they were last seen, so they must still be there."""
        return self.number is not None and self.stirred_us < self.kalman.at_us

    @property
    def is_standing(self) -> bool:
        return self.is_undisturbed or (self.number is not None and self.kalman.speed < STANDING_SPEED)

    @property
    def is_due(self) -> bool:
        waited_us = self.expected.at_us - self.sought_us
        if self.is_undisturbed:
            return self.is_followed and waited_us >= REST_US
        return self.is_followed and not (self.is_alone and self.is_plain and waited_us < ALONE_US)

    @property
    def is_missing(self) -> bool:
        """Whether they may have moved, and were sought in vain."""
        return not self.is_undisturbed and (self.unseen_s > 0 or self.found_us < self.latest.look.at_us)

    @property
    def is_easy(self) -> bool:
        """Whether the first look is enough for them."""
        return not self.is_hard and self.best_score >= GOOD_SCORE

    @property
    def is_plain(self) -> bool:
        """Whether they are a sighting that the first look saw well, the last time that it looked."""
        is_seen_well = self.latest.score >= GOOD_SCORE and self.latest.by == "first look"
        return self.number is not None and not self.unseen_s and is_seen_well

    @property
    def is_proven(self) -> bool:
        """Clutter fools the detector now and then, so the less something moves, the surer its finds must be."""
        # A box that lies on someone else may be a part of them, and must be found twice.
        is_vouched = self.vouching.score_sum >= SURE_SECOND_SCORE + (self.cover > 0.5) * GOOD_SCORE
        if self.is_hard and not self.stirs:  # A second find in the same pixels adds nothing.
            return is_vouched and self.best_score >= SURE_SECOND_SCORE
        if self.was_glimpsed_surely or is_vouched:
            return True
        if self.has_moved:
            return self.evidence >= MOVING_EVIDENCE
        needed_score = FIDGETING_SCORE if self.stirs > self.seen / 2 else STILL_SCORE
        return self.seen >= 2 and self.evidence >= STILL_EVIDENCE and self.score_sum >= needed_score * self.seen

    @property
    def found_us(self) -> int:
        """When a detector last found them."""
        return self.fair_us if self.is_hard else self.latest.look.at_us

    @property
    def can_be_carried(self) -> bool:
        return self.is_hard and self.is_followed and self.vouching.holds(self.expected.at_us - self.fair_us)

    @property
    def needs_second_opinion(self) -> bool:
        is_unsettled = self.number is None and self.stirs > 0 and not self.vouching.misses
        return self.can_be_carried and (is_unsettled or self.vouching.is_stale(self.expected.at_us - self.fair_us))

    def is_recognisable(self, candidate: Candidate) -> bool:
        """Whether unlike clothes would mean that this is someone else."""
        was_glimpsed = self.number is None and self.latest.is_at_edge
        is_misaligned = candidate.is_cut_short or self.latest.is_cut_short
        return self.clear_looks > 0 and not (was_glimpsed or is_misaligned or self.is_undisturbed)

    def is_over(self, frame_xyxy: Box) -> bool:
        if self.number is None:
            most_looks = UNPROVEN_LOOKS if self.can_be_carried else min(UNPROVEN_LOOKS, 5 + 3 * self.stirs)
            return self.unseen_s > UNPROVEN_S or self.seen > most_looks
        left_s = HARD_LEFT_S if self.is_hard else LEFT_S
        # Whoever comes in where someone has just walked out is most likely someone else.
        if self.unseen_s and covered(self.expected.box_xyxy, frame_xyxy) < INSIDE_SHARE:
            return self.unseen_s > left_s or not (self.is_hard or self.was_panned)
        return self.unseen_s > (left_s if self.latest.is_at_edge and not self.is_undisturbed else LOST_S)

    @property
    def accepts_weak(self) -> bool:
        """Weak finds would otherwise leave a track stuck on clutter after its person has gone."""
        return self.expected.at_us - self.fair_us <= WEAK_US or self.stirred_us <= self.fair_us

    def advance(self, frame: Frame, motion: Motion) -> None:
        at_us = frame.at_us
        if motion.camera is not None:
            self.first = self.first.after_camera_move(motion.camera)
            self.kalman = self.kalman.after_camera_move(motion.camera)
            # Even someone who stands still is now crossing the picture.
            self.sought_us, self.was_panned = at_us - REST_US, True
        if motion.is_relit:
            self.clear_looks = 0
        self.vouching.strain += (share := motion.share(self.kalman.box_xyxy))
        if share > STIR_SHARE:
            if self.is_undisturbed:
                self.kalman = self.kalman.rested_until(self.expected.at_us)
            self.stirred_us = at_us
            self.stirs += 1
        self.expected, self.is_carried = self.expected_at(at_us), False
        if self.can_be_carried and self.is_due:
            last = self.latest
            if box := carried(last.look.box_xyxy, self.expected.box_xyxy, last.thumbnail, frame.thumbnail, motion):
                self.expected, self.is_carried = self.expected.moved_to(box), True

    def expected_at(self, at_us: int) -> KalmanState:
        return self.kalman.rested_until(at_us) if self.is_undisturbed else self.kalman.at(at_us)

    def miss(self, step_s: float) -> None:
        """Time in which nobody looked for them, or in which they cannot have left, hardly counts."""
        if self.is_due or not self.is_followed:
            self.sought_us = self.expected.at_us
            self.unseen_s += UNDISTURBED_MISS_S if self.is_undisturbed else min(step_s, 0.5)

    def see(self, candidate: Candidate, cover: float, step_s: float) -> None:
        if candidate.by == "second opinion":
            self.is_hard |= self.number is None or self.unseen_s >= HARD_AFTER_S or self.latest.score < FAIR_SCORE
        elif min(candidate.score, self.latest.score) >= GOOD_SCORE and self.latest.by == "first look":
            self.is_hard = False
        if self.is_hard and self.seen:
            # Their boxes hold now more of them and now less, so the filter is trusted only for their speed.
            box = candidate.look.box_xyxy
            self.kalman = self.kalman.at(candidate.look.at_us).seen_at(box, HARD_ROUGHNESS).moved_to(box)
        elif self.seen:
            roughness = 1 + 2 * cover + 4 * max(GOOD_SCORE - candidate.score, 0)
            self.kalman = self.expected.seen_at(candidate.look.box_xyxy, roughness)
        # A box that is shared or doubtful holds someone else's colours too.
        weight = max(0.02, 1 - 3 * cover) * min(1, candidate.score / 0.6) ** 2
        weight *= candidate.by != "flow"
        if self.seen > 2 and self.is_recognisable(candidate):
            self.usual_likeness += 0.15 * weight * (float(self.clothes @ candidate.clothes) - self.usual_likeness)
        self._learn(candidate.clothes, weight, 2 if candidate.is_cut_short else REMEMBERED_LOOKS)
        self.latest, self.cover, self.unseen_s, self.sought_us = candidate, cover, 0.0, candidate.look.at_us
        self.looks.append(candidate.look)
        self.seen += 1
        self.was_panned = False
        if candidate.by == "second opinion":
            is_in_place = self.is_hard and iou(self.expected.box_xyxy, candidate.look.box_xyxy) > 0.6
            self.vouching.add(candidate.score, is_in_place=is_in_place)
        if is_fair(candidate):
            self.fair_us = candidate.look.at_us
            self.vouching.refresh()
        self.score_sum += candidate.score
        self.best_score = max(self.best_score, candidate.score)
        # Looks that are far apart are independent, and there will be few of them.
        self.evidence += (candidate.score - NEUTRAL_SCORE) * min(max(step_s / 0.2, 0.5), 3)
        if not self.has_moved and self.stirs >= min(2, self.seen - 1) > 0:
            self.has_moved = iou(self.first.box_xyxy, self.kalman.box_xyxy) < 0.6

    def resume_as(self, piece: "Track") -> None:
        # Where flow took them after they were last found, it was wrong.
        self.looks = [look for look in self.looks if look.at_us <= self.found_us]
        self.looks += [look for look in piece.looks if look.at_us > self.reported_us]
        self.kalman, self.expected, self.latest, self.cover = piece.kalman, piece.expected, piece.latest, piece.cover
        self.stirred_us, self.sought_us, self.unseen_s = piece.stirred_us, piece.sought_us, 0.0
        self.fair_us = piece.fair_us
        self.vouching = replace(piece.vouching, score_sum=self.vouching.score_sum + piece.vouching.score_sum)
        self.is_hard, piece.was_joined = piece.is_hard, True
        self._learn(piece.clothes, piece.clear_looks, REMEMBERED_LOOKS)
        self.has_moved |= piece.has_moved

    def _learn(self, clothes: Floats, looks: float, remembered_looks: float) -> None:
        if looks:
            self.clear_looks = min(self.clear_looks + looks, remembered_looks)
            mixed = self.clothes + (clothes - self.clothes) * (looks / self.clear_looks)
            self.clothes = mixed / math.sqrt(mixed @ mixed)
