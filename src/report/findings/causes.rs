//! Says why each loser loses. A cause is named only if it accounts for a good part of what was lost.

use croupier_core::{
    measure::Host,
    spec::{duration::rounded, number::grouped},
    text::listed,
};

use super::{Choice, Standing, answer::most_advised, choice::keeps_up, first_that_fits, times};
use crate::report::{
    Cell, Report,
    paired::Figure,
    regions::{label, swept},
};

/// A cause must account for this share of the loss.
const GOOD_PART: f64 = 0.3;
/// What a context switch is taken to cost at least and at most. Between those, it is the cell's kernel time for each.
const SWITCH_NS: (f64, f64) = (2e3, 20e3);
/// Switches are named only if the loser has this many times the winner's.
const CLEARLY_MORE: f64 = 1.25;
/// One kind of wait is named if it makes up this share of the slowest.
const MOST_OF_THE_TAIL: f64 = 0.6;
const MOST_LOSERS: usize = 10;

/// One cell's defeat by another in the same case.
struct Loss<'a> {
    loser: &'a Cell,
    winner: &'a Cell,
    figure: Figure,
    /// How many times worse the loser is.
    factor: f64,
    /// The cores that the case's threads could keep busy.
    cores: f64,
}

pub fn all(report: &Report, choices: &[Choice], standings: &[Standing]) -> Vec<String> {
    let axes = swept(&choices.iter().map(|choice| choice.case).collect::<Vec<_>>());
    let headline = most_advised(choices);
    let worst_loss = |standing: &Standing| {
        let losses = choices.iter().filter_map(|choice| Loss::of(report, choice, standing.strategy));
        // A loss to what the answer names tells a reader more than one to another strategy.
        let weight = |loss: &Loss| {
            (!keeps_up(loss.loser), headline == Some(&loss.winner.strategy), loss.factor.to_bits())
        };
        losses.max_by_key(weight)
    };
    let is_shown = |(place, standing): &(usize, &Standing)| {
        *place < MOST_LOSERS || standing.strategy == report.plan.baseline
    };
    let mut losses: Vec<_> = standings
        .iter()
        .enumerate()
        .filter(is_shown)
        .filter_map(|(_, standing)| worst_loss(standing))
        .collect();
    losses.sort_by_key(|loss| {
        (loss.loser.strategy != report.plan.baseline, std::cmp::Reverse(loss.factor.to_bits()))
    });
    let mut sentences = Vec::new();
    let mut unexplained = Vec::new();
    for loss in losses {
        let causes = loss.causes();
        if causes.is_empty() && keeps_up(loss.loser) {
            match &loss.loser.why {
                Some(_) if loss.loser.strategy == report.plan.baseline => {
                    sentences.push(format!("{}, and no single cause accounts for that.", loss.outcome()))
                }
                why => unexplained.extend(why.as_ref().map(|_| &loss.loser.strategy)),
            }
            continue;
        }
        let place =
            if axes.is_empty() { String::new() } else { format!(" at {}", label(&loss.loser.case, &axes)) };
        let with = |place: &str, count: usize| match &causes[..count.min(causes.len())] {
            [] => format!("{}{place}.", loss.outcome()),
            causes => format!("{}{place}: {}.", loss.outcome(), causes.join(", and ")),
        };
        sentences.push(first_that_fits([with(&place, 2), with(&place, 1), with(" in one case", 1)]));
    }
    if !unexplained.is_empty() {
        sentences.push(format!(
            "The measurements show no single cause for the losses of {}.",
            listed(unexplained, 4)
        ));
    }
    sentences
}

impl<'a> Loss<'a> {
    /// How `strategy` loses in this case, to what is advised or else to the leader, if by enough to matter.
    fn of(report: &Report, choice: &Choice<'a>, strategy: &str) -> Option<Loss<'a>> {
        let is_as_good = |cell: &&Cell| {
            choice.pick().is_some_and(|pick| pick.equals.iter().any(|equal| equal.strategy == cell.strategy))
        };
        let loser = choice.cell(strategy).filter(|cell| !is_as_good(cell))?;
        let cores =
            report.hosts.get(loser.host).map_or(1, Host::usable_cores).min(loser.case.threads()) as f64;
        let figures = match loser.case.rate {
            Some(_) if keeps_up(loser) => vec![loser.tail(), Figure::Cpu],
            _ => vec![Figure::Speed],
        };
        let loss = |winner: &'a Cell, figure: Figure| {
            let times = figure.times(loser, winner)?.estimate;
            let factor = if figure == Figure::Speed { times.recip() } else { times };
            figure.beats(winner, loser).then_some(Loss { loser, winner, figure, factor, cores })
        };
        let to = |winner: &'a Cell| {
            figures
                .iter()
                .filter_map(|&figure| loss(winner, figure))
                .max_by_key(|loss| (!loss.causes().is_empty(), loss.factor.to_bits()))
        };
        let behind = (!keeps_up(loser)).then_some(Loss {
            loser,
            winner: loser,
            figure: Figure::Speed,
            factor: 1.0,
            cores,
        });
        choice.advised().into_iter().chain(choice.leader).find_map(to).or(behind)
    }

    fn outcome(&self) -> String {
        let (loser, winner) = (&self.loser.strategy, &self.winner.strategy);
        match self.figure {
            _ if !keeps_up(self.loser) => {
                let reached = self.loser.numbers_per_second.map_or(0.0, |speed| speed.estimate);
                let share = reached / self.loser.case.rate.unwrap_or(1) as f64;
                format!("{loser} cannot keep up, reaching {:.0}% of the rate", (100.0 * share).min(99.0))
            }
            Figure::Speed => format!("{loser} is {} slower than {winner}", times(self.factor)),
            Figure::Cpu => format!("{loser} uses {} the CPU of {winner}", times(self.factor)),
            _ => format!("{loser} has {} the p99 of {winner}", times(self.factor)),
        }
    }

    fn causes(&self) -> Vec<String> {
        if let Figure::Tail(_) = self.figure {
            return Vec::from_iter(self.waiting_for_a_core());
        }
        let cause =
            self.switching().or_else(|| self.kernel()).or_else(|| self.polling()).or_else(|| self.own_code());
        let tail = cause.as_ref().and_then(|_| self.slowest_waits());
        cause.into_iter().chain(tail).collect()
    }

    /// How much more of something the loser has than the winner.
    fn extra(&self, figure: impl Fn(&Cell) -> Option<f64>) -> Option<f64> {
        Some(figure(self.loser)? - figure(self.winner)?)
    }

    /// Whether this much core time a move is a good part of the loss.
    fn is_explained_by(&self, ns: f64) -> bool {
        let lost_ns = match self.figure {
            Figure::Speed => self.extra(|cell| Some(self.cores * 1e9 / cell.speed()?)),
            _ => self.extra(Cell::cpu_ns_per_move),
        };
        lost_ns.is_some_and(|lost_ns| lost_ns > 0.0 && ns >= GOOD_PART * lost_ns)
    }

    /// Two standard errors of a difference in user or kernel time a move, which timer ticks only sample.
    fn sampling_error_ns(&self) -> f64 {
        const TICK_NS: f64 = 4e6;
        let variance = |cell: &Cell| {
            let share = cell.kernel_share_of_cpu()?;
            let ticks = cell.thread_time()?.ticks_ns() as f64 / TICK_NS;
            Some(cell.cpu_ns_per_move()?.powi(2) * share * (1.0 - share) / ticks)
        };
        2.0 * [self.loser, self.winner].into_iter().filter_map(variance).sum::<f64>().sqrt()
    }

    /// Says how often a move something happens to the loser, and to the winner too unless that is far rarer.
    fn how_often(&self, count: fn(&Cell) -> Option<f64>) -> Option<String> {
        let (ours, theirs) = count(self.loser).zip(count(self.winner))?;
        let a_move = self.loser.case.game.words.a_move;
        Some(match ours {
            _ if ours < 3.0 * theirs => {
                let [ours, theirs] = [ours, theirs].map(|count| grouped((1e3 * count).round() as u64));
                format!("{ours} times in 1,000 {a_move}s, against {theirs}")
            }
            0.667.. => format!("{ours:.1} times per {a_move}"),
            _ => format!("once every {} {a_move}s", grouped(ours.recip().round() as u64)),
        })
    }

    fn switching(&self) -> Option<String> {
        let switches = self
            .extra(Cell::switches_per_move)
            .filter(|_| Figure::Switches.beats(self.winner, self.loser))?;
        let times = Some(Figure::Switches.times(self.loser, self.winner)?.estimate)
            .filter(|&times| times >= CLEARLY_MORE)?;
        let measured_ns =
            kernel_ns(self.loser).zip(self.loser.switches_per_move()).map(|(ns, switches)| ns / switches);
        // A mostly idle service has few ticks to measure that by. There CPU time that rises in step with the
        // switches is put down to them, if they are frequent enough to matter.
        let is_in_step = self.figure == Figure::Cpu && times - 1.0 >= 0.5 * (self.factor - 1.0);
        let cost_ns = switches
            * if is_in_step {
                SWITCH_NS.1
            } else {
                measured_ns.unwrap_or(0.0).clamp(SWITCH_NS.0, SWITCH_NS.1)
            };
        if self.extra(Cell::sleeps_per_move)? < switches / 2.0 {
            let often = self.how_often(Cell::switches_per_move)?;
            return self.is_explained_by(cost_ns).then(|| format!("its threads switch {often}"));
        }
        // Sleeps also cost the time for which they leave a core idle.
        let idle_ns = self.extra(|cell| Some((self.cores - cell.cores_busy()?) * 1e9 / cell.speed()?));
        let idle_ns = idle_ns.filter(|_| self.figure == Figure::Speed).unwrap_or(0.0).max(0.0);
        let often = self.how_often(Cell::sleeps_per_move)?;
        self.is_explained_by(cost_ns + idle_ns).then(|| format!("its threads sleep {often}"))
    }

    fn kernel(&self) -> Option<String> {
        let kernel_ns =
            self.extra(kernel_ns).filter(|&ns| self.is_explained_by(ns - self.sampling_error_ns()))?;
        let (ours, theirs) = self.loser.kernel_share_of_cpu().zip(self.winner.kernel_share_of_cpu())?;
        (ours - theirs > 0.2 && Some(kernel_ns) > self.extra(user_ns)).then(|| {
            format!("the kernel takes {:.0}% of its CPU, against {:.0}%", 100.0 * ours, 100.0 * theirs)
        })
    }

    fn polling(&self) -> Option<String> {
        let (ours, theirs) = self.loser.failed_polls_per_move().zip(self.winner.failed_polls_per_move())?;
        let often = self.how_often(Cell::failed_polls_per_move)?;
        (ours > 0.25 && ours > 3.0 * theirs && self.is_explained_by(self.extra(Cell::cpu_ns_per_move)?))
            .then(|| format!("it polls the queue in vain {often}"))
    }

    fn own_code(&self) -> Option<String> {
        let (ours, theirs) = user_ns(self.loser).zip(user_ns(self.winner))?;
        let a_move = self.loser.case.game.words.a_move;
        let is_most = self.is_explained_by(ours - theirs - self.sampling_error_ns())
            && Some(ours - theirs) > self.extra(kernel_ns)
            && self.is_explained_by(self.extra(Cell::cpu_ns_per_move)?);
        is_most.then(|| {
            format!("its own code takes {} per {a_move}, against {}", rounded(ours), rounded(theirs))
        })
    }

    fn waiting_for_a_core(&self) -> Option<String> {
        let (ours, theirs) = self.loser.time_shares().zip(self.winner.time_shares())?;
        (ours.ready > 0.05 && ours.ready > 2.0 * theirs.ready).then(|| {
            format!(
                "its threads await a core {:.0}% of the time, against {:.0}%",
                100.0 * ours.ready,
                100.0 * theirs.ready
            )
        })
    }

    /// Under a rate the slowest waits are the idle ones, and explain nothing.
    fn slowest_waits(&self) -> Option<String> {
        let tail = self.loser.trusted_tail().filter(|_| self.loser.case.rate.is_none())?;
        let kinds = [(tail.slept, "slept"), (tail.descheduled, "lacked a core"), (tail.on_core, "spun")];
        let (share, doing) = kinds.into_iter().find(|&(share, _)| share >= MOST_OF_THE_TAIL)?;
        let is_longer = self.loser.tail().beats(self.winner, self.loser) || doing == "slept";
        is_longer.then(|| format!("{:.0}% of its slowest waits {doing}", (100.0 * share).floor()))
    }
}

fn kernel_ns(cell: &Cell) -> Option<f64> {
    Some(cell.cpu_ns_per_move()? * cell.kernel_share_of_cpu()?)
}

fn user_ns(cell: &Cell) -> Option<f64> {
    Some(cell.cpu_ns_per_move()? - kernel_ns(cell)?)
}
