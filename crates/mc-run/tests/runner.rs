//! Order, threads and failures, through the public API.

use std::convert::Infallible;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};

use mc_rng::prelude::*;
use mc_run::{Error, Merge, Runner, Settings, Tree, Workspaces};
use quickcheck::{Gen, QuickCheck};

/// A result whose merge is neither commutative nor associative, so it records the whole tree.
#[derive(Clone, Debug, PartialEq)]
struct Shape(u64);

impl Merge for Shape {
    fn merge(&mut self, later: Self) {
        self.0 = SimdRng::stream(self.0, &[later.0]).next_u64();
    }
}

fn on<T: Send>(threads: usize, method: impl FnOnce(&mut Runner<'_>) -> T + Send) -> T {
    Settings::new(5, Some(threads)).run(method).unwrap()
}

fn serial_tree(blocks: u64) -> Tree<Shape> {
    let mut tree = Tree::new();
    (0..blocks).for_each(|block| tree.push(Shape(SimdRng::stream(5, &[block]).next_u64())));
    tree
}

#[test]
fn any_schedule_builds_the_same_tree() {
    fn property(first: u16, more: u16, threads: u8) -> bool {
        let (first, all) = (
            u64::from(first % 3000),
            u64::from(first % 3000 + more % 3000),
        );
        let mut tree = Tree::new();
        on([1, 2, 7][usize::from(threads % 3)], |runner| {
            for blocks in [first, all] {
                let block = |runner: &mut Runner<'_>, block| {
                    Ok::<_, Infallible>(Shape(runner.rng(&[block]).next_u64()))
                };
                let Ok(()) = runner.reduce(&mut tree, blocks, block);
            }
        });
        tree == serial_tree(all)
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(40)
        .quickcheck(property as fn(_, _, _) -> _);
}

#[test]
fn the_earliest_failure_wins_and_the_work_before_it_is_kept() {
    for threads in [1, 2, 7] {
        let mut tree = Tree::new();
        let outcome = on(threads, |runner| {
            runner.reduce(&mut tree, u64::MAX, |runner, block| match block {
                ..1234 => Ok(Shape(runner.rng(&[block]).next_u64())),
                _ => Err(block),
            })
        });
        assert_eq!((outcome, tree), (Err(1234), serial_tree(1234)));
    }
}

#[test]
fn tasks_run_at_the_same_time_with_a_workspace_each() {
    let (meeting, workspaces, made) = (Barrier::new(3), Workspaces::new(), AtomicUsize::new(0));
    let squares = on(3, |runner| {
        runner.map(9, |_, index| {
            workspaces.with(|| made.fetch_add(1, Ordering::Relaxed), |_| meeting.wait());
            index * index
        })
    });
    assert_eq!(squares, [0, 1, 4, 9, 16, 25, 36, 49, 64]);
    assert_eq!(made.into_inner(), 3);
}

#[test]
fn a_panic_ends_the_run() {
    let endless = || {
        on(2, |runner| {
            runner.for_each(0u64.., |_, item| assert_ne!(item, 100))
        })
    };
    assert!(std::panic::catch_unwind(endless).is_err());
}

#[test]
fn the_callers_generator_is_read_in_order() {
    let (mut rng, mut twin) = (Lcg::mmix(1), Lcg::mmix(1));
    let words = Settings::default().run_with(&mut rng, |runner| {
        Ok::<_, Error>(runner.map(5, |runner, _| runner.stage(0).rng(&[]).next_u64()))
    });
    assert_eq!(words.unwrap(), [(); 5].map(|()| twin.next_u64()));
    assert_eq!(rng, twin);
}

#[test]
fn stages_have_their_own_streams() {
    let words = on(1, |runner| {
        [
            runner.rng(&[0]).next_u64(),
            runner.stage(0).rng(&[0]).next_u64(),
            runner.stage(1).rng(&[0]).next_u64(),
        ]
    });
    assert!(words[0] != words[1] && words[1] != words[2]);
}

#[test]
fn a_thread_count_of_zero_is_refused() {
    let error = Settings::new(0, Some(0)).run(|_| ()).unwrap_err();
    assert_eq!(error.to_string(), "threads must be from 1 to 4096, got 0");
}
