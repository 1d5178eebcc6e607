//! Holds what each thread of a watched trial was doing from moment to moment: whole, for a trace, and as the short
//! timeline that a report saves.

use std::fmt::Write;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// A track ends once it has this many spans.
const MOST_SPANS: usize = 50_000;
/// A timeline has this many slots of this length, unless the trial is shorter.
const SLOTS: u64 = 1_000;
const SLOT_NS: u64 = 2_000;
pub const MOST_TIMELINE_THREADS: usize = 33;

/// What a thread can be doing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "char", try_from = "char")]
pub enum Activity {
    Moving,
    Spinning,
    Ready,
    Asleep,
}

impl Activity {
    pub const ALL: [Activity; 4] = [Activity::Moving, Activity::Spinning, Activity::Ready, Activity::Asleep];

    pub fn name(self) -> &'static str {
        ["making progress", "held up in a queue call, on a core", "waiting for a core", "asleep"]
            [self as usize]
    }
}

impl From<Activity> for char {
    fn from(activity: Activity) -> char {
        ['m', 's', 'r', 'a'][activity as usize]
    }
}

impl TryFrom<char> for Activity {
    type Error = anyhow::Error;

    fn try_from(letter: char) -> Result<Activity> {
        let known = Activity::ALL.into_iter().find(|&activity| char::from(activity) == letter);
        known.with_context(|| format!("`{letter}` stands for no activity of a thread"))
    }
}

/// One thread's activities in order, with no gaps.
#[derive(Default, Serialize, Deserialize)]
pub struct Track {
    pub name: String,
    /// When the trial began, by its clock.
    #[serde(skip)]
    pub began_ns: u64,
    /// Each activity, with when it ended. Times are from the start of the trial.
    ends: Vec<(u64, Activity)>,
}

impl Track {
    /// Makes an empty track with room for a usual trial. Its pages are touched now, and not while the thread plays.
    pub fn with_room() -> Track {
        let mut ends = vec![(u64::MAX, Activity::Moving); MOST_SPANS / 8];
        std::hint::black_box(&mut ends).clear();
        Track { ends, ..Track::default() }
    }

    /// Adds an activity from the end of the track until `at_ns` by the trial's clock.
    pub fn extend(&mut self, at_ns: u64, activity: Activity) {
        let until_ns = at_ns.saturating_sub(self.began_ns);
        if self.is_full() || until_ns <= self.end_ns() {
            return;
        }
        match self.ends.last_mut() {
            Some((end_ns, last)) if *last == activity => *end_ns = until_ns,
            _ => self.ends.push((until_ns, activity)),
        }
    }

    /// Each activity, with its start and its end.
    pub fn spans(&self) -> impl Iterator<Item = (u64, u64, Activity)> {
        let starts = std::iter::once(0).chain(self.ends.iter().map(|&(end_ns, _)| end_ns));
        starts.zip(&self.ends).map(|(start_ns, &(end_ns, activity))| (start_ns, end_ns, activity))
    }

    fn is_full(&self) -> bool {
        self.ends.len() >= MOST_SPANS
    }

    fn end_ns(&self) -> u64 {
        self.ends.last().map_or(0, |&(end_ns, _)| end_ns)
    }

    /// The activity in each of `slots` from `start_ns`. Where several share a slot, the one that has been shown
    /// least for its time gets it, so that brief activities keep their share of the picture.
    fn in_slots(&self, start_ns: u64, slot_ns: u64, slots: u64) -> Runs {
        let mut spans = self.spans().peekable();
        let mut owed_ns = [0; Activity::ALL.len()];
        let mut runs: Vec<(u32, Activity)> = Vec::new();
        let mut present = Vec::new();
        for from_ns in (0..slots).map(|slot| start_ns + slot * slot_ns) {
            let to_ns = from_ns + slot_ns;
            while let Some(&(start_ns, end_ns, activity)) = spans.peek() {
                if let ns @ 1.. = end_ns.min(to_ns).saturating_sub(start_ns.max(from_ns)) {
                    owed_ns[activity as usize] += ns as i64;
                    present.push(activity);
                }
                if end_ns > to_ns {
                    break;
                }
                spans.next();
            }
            let Some(shown) = present.drain(..).max_by_key(|&activity| owed_ns[activity as usize]) else {
                break;
            };
            owed_ns[shown as usize] -= slot_ns as i64;
            match runs.last_mut() {
                Some((count, last)) if *last == shown => *count += 1,
                _ => runs.push((1, shown)),
            }
        }
        Runs(runs)
    }
}

/// When the first of `tracks` to fill up did so. Nothing later is known of every thread.
fn known_until_ns(tracks: &[Track]) -> u64 {
    tracks.iter().filter(|track| track.is_full()).map(Track::end_ns).min().unwrap_or(u64::MAX)
}

/// Cuts all of `tracks` at one moment, the latest at which they have `most` spans between them.
pub fn cut(tracks: &mut [Track], most: usize) {
    let mut starts: Vec<_> = tracks.iter().flat_map(Track::spans).map(|(start_ns, ..)| start_ns).collect();
    starts.sort_unstable();
    let until_ns = starts.get(most).copied().unwrap_or(u64::MAX).min(known_until_ns(tracks));
    for track in tracks {
        let kept = track.spans().take_while(|&(start_ns, ..)| start_ns < until_ns).count();
        track.ends.truncate(kept);
        track.ends.last_mut().into_iter().for_each(|(end_ns, _)| *end_ns = until_ns.min(*end_ns));
    }
}

/// What each thread did for 2 ms in the middle of a watched trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct Timeline {
    /// From the start of the trial.
    pub start_ns: u64,
    pub slot_ns: u64,
    /// The speed of that trial, which watching slowed.
    pub moves_per_second: f64,
    /// The first 33 threads.
    pub threads: Vec<TimelineRow>,
}

/// One thread in a timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "_testing", derive(schemars::JsonSchema))]
pub struct TimelineRow {
    pub name: String,
    /// Counts of slots, each followed by a letter: `m` making progress, `s` held up in a queue call on a core,
    /// `r` waiting for a core, `a` asleep. It ends early if the thread did.
    #[cfg_attr(feature = "_testing", schemars(with = "String"))]
    pub slots: Runs,
}

impl Timeline {
    /// `None` if there is no track.
    pub fn of(tracks: &[Track], trial_ns: u64, moves: u64) -> Option<Timeline> {
        let tracks = &tracks[..tracks.len().min(MOST_TIMELINE_THREADS)];
        let known_ns = trial_ns.min(known_until_ns(tracks));
        let slot_ns = (known_ns / SLOTS).clamp(1, SLOT_NS);
        let start_ns = known_ns.saturating_sub(SLOTS * slot_ns) / 2;
        let row = |track: &Track| TimelineRow {
            name: track.name.clone(),
            slots: track.in_slots(start_ns, slot_ns, SLOTS),
        };
        let moves_per_second = (moves as f64 * 1e9 / trial_ns as f64).round();
        (!tracks.is_empty()).then(|| Timeline {
            start_ns,
            slot_ns,
            moves_per_second,
            threads: tracks.iter().map(row).collect(),
        })
    }

    pub fn slots(&self) -> u64 {
        self.threads.iter().map(|row| row.slots.len()).max().unwrap_or(0)
    }
}

/// Lists activities, each with the number of slots that it fills. It is saved as text, such as `12m3a`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Runs(pub Vec<(u32, Activity)>);

impl Runs {
    fn len(&self) -> u64 {
        self.0.iter().map(|&(count, _)| u64::from(count)).sum()
    }
}

impl From<Runs> for String {
    fn from(Runs(runs): Runs) -> String {
        runs.into_iter().fold(String::new(), |mut text, (count, activity)| {
            let _ = write!(text, "{count}{}", char::from(activity));
            text
        })
    }
}

impl TryFrom<String> for Runs {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Runs> {
        let run = |run: &str| {
            let mut digits = run.chars();
            let activity = digits.next_back().unwrap_or_default().try_into()?;
            let count =
                digits.as_str().parse().ok().context("an activity of a timeline has no count of slots")?;
            Ok((count, activity))
        };
        text.split_inclusive(|letter: char| !letter.is_ascii_digit())
            .map(run)
            .collect::<Result<_, _>>()
            .map(Runs)
    }
}

#[cfg(test)]
mod tests {
    use super::{Activity::*, *};

    fn track(ends: impl IntoIterator<Item = (u64, Activity)>) -> Track {
        let mut track = Track::default();
        ends.into_iter().for_each(|(at_ns, activity)| track.extend(at_ns, activity));
        track
    }

    #[test]
    fn a_timeline_is_the_middle_of_the_trial_and_reads_back() {
        let tracks = [track([(9_500_000, Moving), (10_000_000, Asleep), (10_200_000, Ready)])];
        let timeline = Timeline::of(&tracks, 20_000_000, 1).unwrap();
        let saved = serde_json::to_value(&timeline).unwrap();
        assert_eq!(
            (timeline.start_ns, saved["threads"][0]["slots"].as_str()),
            (9_000_000, Some("250m250a100r"))
        );
        assert_eq!(serde_json::from_value::<Timeline>(saved).unwrap(), timeline);
        assert!(
            ["3x", "m", "12", "99999999999m"].iter().all(|text| Runs::try_from(text.to_string()).is_err())
        );
    }

    #[test]
    fn an_activity_that_never_fills_a_slot_keeps_its_share() {
        let brief =
            track((0..1_000).flat_map(|slot| [(slot * 2_000 + 500, Moving), (slot * 2_000 + 2_000, Asleep)]));
        let Runs(runs) = brief.in_slots(0, 2_000, 1_000);
        assert_eq!(runs.iter().filter(|run| run.1 == Moving).map(|run| run.0).sum::<u32>(), 250);
    }

    #[test]
    fn tracks_are_cut_at_one_moment() {
        let mut tracks =
            [track([(10, Moving), (20, Asleep), (30, Moving), (40, Ready)]), track([(90, Asleep)])];
        cut(&mut tracks, 3);
        assert_eq!(tracks.map(|track| track.ends), [vec![(10, Moving), (20, Asleep)], vec![(20, Asleep)]]);
    }
}
