use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use serde_json::Value;

use super::PbaOperation;
use crate::Error;
use crate::limits::MAX_CONFIG_BYTES;
use crate::parameters::from_value;
use crate::transform::prelude::*;

/// Which operations [`Pba`](super::Pba) draws from, in each epoch. Clones share one policy.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Value", into = "Value")]
pub struct PbaPolicy(Arc<RwLock<Schedule>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Schedule {
    schedule_epoch: Option<u64>,
    schedule: Vec<Segment>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Segment {
    start_epoch: u64,
    /// Inclusive.
    end_epoch: u64,
    config: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Rule {
    pub name: PbaOperation,
    pub prob: f64,
    /// This is how the files spell it.
    #[serde(alias = "magnitude")]
    pub magtitude: f64,
}

impl PbaPolicy {
    /// One policy for every epoch: operations, each with a probability and a magnitude from 0 to 1.
    pub fn fixed(rules: impl IntoIterator<Item = (PbaOperation, f64, f64)>) -> Result<Self> {
        let config = rules
            .into_iter()
            .map(|(name, prob, magtitude)| Rule {
                name,
                prob,
                magtitude,
            })
            .collect();
        Self::checked(Schedule {
            schedule_epoch: None,
            schedule: vec![Segment {
                start_epoch: 0,
                end_epoch: 0,
                config,
            }],
        })
    }

    /// Reads a JSON file: a schedule, such as `auto_aug_config.json`, or a search's policy.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&crate::media::read_text(path, MAX_CONFIG_BYTES)?)
            .map_err(|error| error.at(path.display()))
    }

    /// Like [`load`](Self::load), from text.
    pub fn parse(json: &str) -> Result<Self> {
        Self::from_map(&serde_json::from_str(json).map_err(Error::config)?)
    }

    /// Makes this policy, and every clone of it, the same as `other`. Call it between epochs.
    pub fn replace(&self, other: &Self) {
        let schedule = other.schedule();
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = schedule;
    }

    fn schedule(&self) -> Schedule {
        self.0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn from_map(map: &Value) -> Result<Self> {
        fn read<T: serde::de::DeserializeOwned>(map: &Value, keys: &[&str]) -> Result<T> {
            let known = keys
                .iter()
                .filter_map(|&key| Some((key.to_owned(), map.get(key)?.clone())));
            from_value(&known.collect())
                .map_err(|mistake| Error::config(mistake.describe("the policy")))
        }
        #[derive(Deserialize)]
        struct Search {
            operators: Vec<PbaOperation>,
            operators_repeat: Option<usize>,
            hp_policy: Vec<f64>,
        }
        if map.get("hp_policy").is_none() {
            return Self::checked(read(map, &["schedule_epoch", "schedule"])?);
        }
        let Search {
            operators,
            operators_repeat,
            hp_policy,
        } = read(map, &["operators", "operators_repeat", "hp_policy"])?;
        let needed = operators_repeat
            .unwrap_or(1)
            .saturating_mul(2 * operators.len());
        ensure!(
            hp_policy.len() == needed,
            config,
            "`hp_policy` needs a probability and a magnitude for each operator, {needed} numbers, but has {}",
            hp_policy.len()
        );
        Self::fixed(
            hp_policy
                .chunks(2)
                .zip(operators.iter().cycle())
                .map(|(pair, &name)| (name, pair[0], pair[1])),
        )
    }

    fn checked(schedule: Schedule) -> Result<Self> {
        ensure!(
            !schedule.schedule.is_empty() && schedule.schedule_epoch != Some(0),
            config,
            "the schedule is empty"
        );
        for Segment {
            start_epoch,
            end_epoch,
            config,
        } in &schedule.schedule
        {
            ensure!(
                start_epoch <= end_epoch,
                config,
                "a segment runs from epoch {start_epoch} back to {end_epoch}"
            );
            for Rule {
                name,
                prob,
                magtitude,
            } in config
            {
                let place = || format!("{name:?} from epoch {start_epoch}");
                check_probability("prob", *prob).map_err(|error| error.at(place()))?;
                ensure!(
                    (0.0..=1.0).contains(magtitude),
                    config,
                    "{}: `magtitude` must be from 0 to 1, but is {magtitude}",
                    place()
                );
            }
        }
        Ok(Self(Arc::new(RwLock::new(schedule))))
    }

    pub(super) fn rules_for(&self, epoch: u64, stretched_epochs: Option<u64>) -> Vec<Rule> {
        let Schedule {
            schedule_epoch,
            schedule,
        } = &*self.0.read().unwrap_or_else(PoisonError::into_inner);
        let stretch = stretched_epochs
            .zip(*schedule_epoch)
            .map_or(1.0, |(to, from)| to as f64 / from as f64);
        let mut end = 0.0;
        let current = schedule.iter().find(|segment| {
            end += (((segment.end_epoch - segment.start_epoch) as f64 + 1.0) * stretch).trunc();
            (epoch as f64) < end
        });
        current
            .or(schedule.last())
            .map_or_else(Vec::new, |segment| segment.config.clone())
    }
}

impl TryFrom<Value> for PbaPolicy {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        match value.as_str() {
            Some(json) if json.trim_start().starts_with('{') => Self::parse(json),
            Some(path) => Self::load(path),
            None => Self::from_map(&value),
        }
    }
}

impl From<PbaPolicy> for Value {
    fn from(policy: PbaPolicy) -> Self {
        serde_json::json!(policy.schedule())
    }
}
