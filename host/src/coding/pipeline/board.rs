//! Where jobs wait for a thread, and results for their turn.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::job::Job;
use crate::array::layout::Place;
use crate::error::Result;

/// A tile that has been run ahead of its turn.
pub(super) struct Finished {
    pub place: Place,
    pub output: Option<Vec<u8>>,
    pub note: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Board<'a> {
    state: Mutex<BoardState<'a>>,
    job_posted: Condvar,
    result_posted: Condvar,
}

#[derive(Default)]
struct BoardState<'a> {
    jobs: VecDeque<(usize, Job<'a>)>,
    /// A slot for each job from number `turn` on.
    results: VecDeque<Option<Result<Finished>>>,
    turn: usize,
    is_closed: bool,
    /// Waking is a system call, so it is done only for a thread that waits.
    idle_helpers: usize,
    is_result_awaited: bool,
}

/// What the calling thread does next.
pub(super) enum Task<'a> {
    Take(Result<Finished>),
    RunInTurn(Job<'a>),
    RunAhead(usize, Job<'a>),
}

impl<'a> Board<'a> {
    fn lock(&self) -> MutexGuard<'_, BoardState<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the number of jobs posted so far.
    pub fn post(&self, job: Job<'a>) -> usize {
        let mut state = self.lock();
        let number = state.turn + state.results.len();
        state.jobs.push_back((number, job));
        state.results.push_back(None);
        let is_awaited = state.idle_helpers > 0;
        drop(state);
        if is_awaited {
            self.job_posted.notify_one();
        }
        number + 1
    }

    pub fn finish(&self, number: usize, result: Result<Finished>) {
        let mut state = self.lock();
        let slot = number - state.turn;
        state.results[slot] = Some(result);
        let is_awaited = std::mem::take(&mut state.is_result_awaited);
        drop(state);
        if is_awaited {
            self.result_posted.notify_one();
        }
    }

    /// There must be a job whose result has not been taken.
    pub fn next_task(&self) -> Task<'a> {
        let mut state = self.lock();
        let task = loop {
            if let Some(result) = state.results[0].take() {
                break Task::Take(result);
            }
            match state.jobs.pop_front() {
                Some((number, job)) if number == state.turn => break Task::RunInTurn(job),
                Some((number, job)) => return Task::RunAhead(number, job),
                None => {
                    state.is_result_awaited = true;
                    state = self.result_posted.wait(state).unwrap_or_else(PoisonError::into_inner)
                }
            }
        };
        state.results.pop_front();
        state.turn += 1;
        task
    }

    pub fn next_job(&self) -> Option<(usize, Job<'a>)> {
        let is_idle = |state: &mut BoardState<'a>| state.jobs.is_empty() && !state.is_closed;
        let mut state = self.lock();
        state.idle_helpers += 1;
        state = self.job_posted.wait_while(state, is_idle).unwrap_or_else(PoisonError::into_inner);
        state.idle_helpers -= 1;
        state.jobs.pop_front()
    }

    /// Withdraws the jobs that wait, and tells each thread that there will be no more.
    pub fn close(&self) {
        let mut state = self.lock();
        state.jobs.clear();
        state.is_closed = true;
        drop(state);
        self.job_posted.notify_all();
    }
}
