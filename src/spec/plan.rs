use serde::{Deserialize, Serialize};

use super::{Case, Game, Pin, Seed, Shard, Work, duration, limits, limits::grouped, list::short};

/// Every option of a sweep: enough to run it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Plan {
    pub seed: Seed,
    pub game: Game,
    pub n: Vec<usize>,
    pub t: Vec<u64>,
    pub work: Vec<Work>,
    pub rate: Vec<Option<u64>>,
    pub pin: Vec<Pin>,
    pub tables: Vec<usize>,
    /// Full names; a strategy that runs twice is `NAME#2` the second time.
    pub strategies: Vec<String>,
    pub baseline: String,
    /// Queues that need not be FIFO.
    pub allow_reorder: Vec<String>,
    pub trials: u32,
    /// Games a trial, or null for enough to fill 20 ms.
    pub games: Option<u64>,
    /// About one move in this many is timed.
    pub sample: u64,
    /// The longest that one trial may take.
    pub timeout_ns: u64,
    /// `I/K`, if only one K-th of the cases were to run.
    pub shard: Option<Shard>,
}

impl Plan {
    /// Refuses a plan beyond the limits. Call it before `cases`.
    pub fn check_limits(&self) -> Result<(), String> {
        let check_players =
            if self.game == Game::Cards { limits::check_card_players } else { limits::check_players };
        self.n.iter().try_for_each(|&n| check_players(n as u64).map(drop))?;
        if self.game == Game::Cards && self.rate.iter().any(Option::is_some) {
            return Err("the card game has no stream of numbers to schedule; leave out --rate".into());
        }
        let axes =
            [self.n.len(), self.t.len(), self.work.len(), self.rate.len(), self.pin.len(), self.tables.len()];
        let cells =
            axes.iter().fold(self.strategies.len() as u64, |cells, &len| cells.saturating_mul(len as u64));
        if cells > limits::CELLS {
            return Err(format!(
                "the sweep has {} cells, over the limit of {}; shorten its lists or split it into several sweeps",
                grouped(cells),
                grouped(limits::CELLS)
            ));
        }
        let most = |values: &[usize]| values.iter().max().map_or(0, |&value| value as u64);
        let (n, tables) = (most(&self.n), most(&self.tables));
        let threads = n.saturating_add(1).saturating_mul(tables);
        if threads > limits::THREADS {
            return Err(format!(
                "{tables} tables of {n} players and a dealer need {} threads at once, over the limit of {}; lower -n or --tables",
                grouped(threads),
                grouped(limits::THREADS)
            ));
        }
        Ok(())
    }

    /// Each option that has a value, as it is typed.
    fn options(&self) -> [(&'static str, Option<String>); 16] {
        fn list<T>(values: &[T], spell: impl Fn(&T) -> String) -> Option<String> {
            (!values.is_empty()).then(|| values.iter().map(spell).collect::<Vec<_>>().join(","))
        }
        [
            ("--game", Some(self.game.name().into())),
            ("-n", list(&self.n, usize::to_string)),
            ("-t", list(&self.t, |&t| short(t))),
            ("--work", list(&self.work, Work::to_string)),
            ("--rate", list(&self.rate, |rate| rate.map_or("none".into(), short))),
            ("--pin", list(&self.pin, Pin::to_string)),
            ("--tables", list(&self.tables, usize::to_string)),
            ("--strategy", list(&self.strategies, String::clone)),
            ("--baseline", Some(self.baseline.clone())),
            ("--allow-reorder", list(&self.allow_reorder, String::clone)),
            ("--trials", Some(self.trials.to_string())),
            ("--games", self.games.map(short)),
            ("--sample", Some(self.sample.to_string())),
            ("--timeout", Some(duration::spell(self.timeout_ns))),
            ("--seed", Some(self.seed.to_string())),
            ("--shard", self.shard.map(|shard| shard.to_string())),
        ]
    }

    /// The command that runs this plan again, quoted for a shell.
    pub fn command(&self) -> String {
        let typed = |(option, value): (&str, Option<String>)| {
            let value = value?;
            let gap = if value.starts_with('-') { '=' } else { ' ' };
            Some(
                match value
                    .chars()
                    .all(|character| character.is_alphanumeric() || ",/:_-.".contains(character))
                {
                    true => format!(" {option}{gap}{value}"),
                    false => format!(" {option}{gap}'{}'", value.replace('\'', "'\\''")),
                },
            )
        };
        "croupier sweep".to_owned() + &self.options().into_iter().filter_map(typed).collect::<String>()
    }

    /// Each option that differs, as `--trials (30 against 6)`.
    pub fn differences(&self, other: &Plan) -> Vec<String> {
        let pairs = self.options().into_iter().zip(other.options()).filter(|(ours, theirs)| ours != theirs);
        let shown = |value: Option<String>| value.unwrap_or("not set".into());
        pairs
            .map(|((option, ours), (_, theirs))| {
                format!("{option} ({} against {})", shown(ours), shown(theirs))
            })
            .collect()
    }

    /// This plan's shard of the cases, in the order of the table: N varies fastest.
    pub fn cases(&self) -> Vec<Case> {
        let mut cases = Vec::new();
        for &tables in &self.tables {
            for &pin in &self.pin {
                for &rate in &self.rate {
                    for &work in &self.work {
                        for &t in &self.t {
                            let game = self.game;
                            cases.extend(self.n.iter().map(|&n| Case {
                                game,
                                n,
                                t,
                                work,
                                rate,
                                pin,
                                tables,
                            }));
                        }
                    }
                }
            }
        }
        let in_shard =
            |&(index, _): &(usize, Case)| self.shard.is_none_or(|shard| index % shard.count == shard.index);
        cases.into_iter().enumerate().filter(in_shard).map(|(_, case)| case).collect()
    }
}
