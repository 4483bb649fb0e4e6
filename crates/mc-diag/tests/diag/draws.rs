//! Storage, names and views.

use mc_diag::ndarray::{Array3, array, s};
use mc_diag::{Draws, Error};

fn counting(shape: (usize, usize, usize)) -> Array3<f64> {
    Array3::from_shape_fn(shape, |(chain, draw, name)| {
        (100_000 * chain + 10 * draw + name) as f64
    })
}

#[test]
fn views_show_the_variables_wherever_the_statistics_stood() {
    let source = counting((3, 150, 5));
    let names = ["mu", "lp__", "b[1]", "b[2]", "energy__"];
    let draws = Draws::from_array(names, &source).unwrap();
    assert_eq!(draws.names(), ["mu", "b[1]", "b[2]"]);
    assert_eq!(draws.statistic_names(), ["lp__", "energy__"]);
    assert_eq!((draws.chain_count(), draws.len()), (3, 450));

    let variables = source.select(mc_diag::ndarray::Axis(2), &[0, 2, 3]);
    assert_eq!(draws.array().unwrap(), variables);
    assert_eq!(draws.chain(2).unwrap(), variables.slice(s![2, .., ..]));
    assert_eq!(
        draws.elements("b").unwrap().row(151),
        source.slice(s![1, 1, 2..4])
    );
    for (column, name) in names.into_iter().enumerate() {
        assert_eq!(
            draws.trace(name).unwrap().by_chain().unwrap(),
            source.slice(s![.., .., column])
        );
    }
}

#[test]
fn chains_keep_their_true_lengths() {
    let chains = [vec![1.0, 2.0, 3.0, 4.0], vec![], vec![5.0, 6.0]];
    let draws = Draws::new(["alpha[Hennepin]", "m[2,3]"], chains).unwrap();
    assert_eq!(draws.chain_lengths(), [2, 0, 1]);
    assert_eq!(draws.pooled(), array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]);
    assert_eq!(draws.chain(1).unwrap().dim(), (0, 2));
    assert_eq!(draws.trace("m[2,3]").unwrap().mean(), Ok(4.0));
    assert!(matches!(draws.array(), Err(Error::UnequalChains { lengths }) if lengths == [2, 0, 1]));
}

#[test]
fn no_draws_and_no_variables_are_allowed() {
    for chains in [vec![], vec![vec![]; 2]] {
        let draws = Draws::new(["a", "b"], &chains).unwrap();
        assert!(draws.is_empty());
        assert_eq!(draws.array().unwrap().dim(), (chains.len(), 0, 2));
    }
    assert_eq!(
        Draws::new(["lp__"], [[1.0, 2.0]])
            .unwrap()
            .chain(0)
            .unwrap()
            .dim(),
        (2, 0)
    );
}

#[test]
fn mistakes_are_named() {
    let build = |names: &[&str], values: &[f64]| Draws::new(names.iter().copied(), [values]);
    let message = |names, values| build(names, values).unwrap_err().to_string();
    assert_eq!(message(&[], &[]), "draws need at least one name, got none");
    assert_eq!(
        message(&["a", ""], &[]),
        "name 1 (counting from 0) is empty"
    );
    assert_eq!(
        message(&["a", "a"], &[]),
        "names must differ, got `a` twice"
    );
    assert_eq!(
        message(&["a", "b"], &[1.0; 3]),
        "chain 0 has 3 values, expected one for each of the 2 names in every draw"
    );
    let wrong_axis = Draws::from_array(["a"], counting((1, 2, 2)).view());
    assert!(matches!(
        wrong_axis,
        Err(Error::DrawShape {
            columns: 2,
            names: 1
        })
    ));

    let draws = build(&["b[1]", "mu", "b[2]"], &[0.0; 3]).unwrap();
    assert_eq!(
        draws.trace("b").unwrap_err().to_string(),
        "nothing is named `b`; the variables are b[1], b[2], mu"
    );
    assert!(matches!(
        draws.elements("b"),
        Err(Error::ScatteredElements { .. })
    ));
    assert!(matches!(
        draws.elements("c"),
        Err(Error::UnknownName { .. })
    ));
    assert_eq!(
        draws.chain(1).unwrap_err().to_string(),
        "chain index must be below 1, got 1"
    );
}

#[test]
fn variables_and_draws_can_be_picked() {
    let source = counting((2, 6, 4));
    let draws = Draws::from_array(["b[1]", "mu", "b[2]", "lp__"], source.view())
        .unwrap()
        .with_max_tree_depth(3);
    let picked = draws.select(["mu", "lp__", "b"]).unwrap().window(2..=3);
    assert_eq!(picked.names(), ["mu", "b[1]", "b[2]"]);
    assert_eq!(picked.max_tree_depth(), Some(3));
    for (name, column) in [("mu", 1), ("b[2]", 2), ("lp__", 3)] {
        assert_eq!(
            picked.trace(name).unwrap().by_chain().unwrap(),
            source.slice(s![.., 2..4, column])
        );
    }
    assert_eq!(draws.window(..100), draws);
    assert_eq!(draws.window(100..).chain_lengths(), [0, 0]);
    assert!(matches!(
        draws.select(["b", "b[1]"]),
        Err(Error::RepeatedName { .. })
    ));
    assert!(matches!(
        draws.select(["c"]),
        Err(Error::UnknownName { .. })
    ));
}

#[test]
fn columns_give_the_draws_that_rows_give() {
    let names = ["a", "lp__"];
    let rows = Draws::new(names, [&[1.0, -1.0, 2.0, -2.0][..], &[], &[3.0, -3.0]]).unwrap();
    let columns =
        |lengths| Draws::from_columns(names, lengths, vec![1.0, 2.0, 3.0, -1.0, -2.0, -3.0]);
    assert_eq!(columns(&[2, 0, 1]).unwrap(), rows);
    for lengths in [&[][..], &[2, 2], &[usize::MAX, 4]] {
        assert!(matches!(columns(lengths), Err(Error::ColumnShape { .. })));
    }
}

#[test]
fn a_summary_finds_each_row_by_name() {
    for names in [
        ["b", "lp__", "a", "other__"],
        ["b", "first__", "a", "other__"],
    ] {
        let summary = Draws::new(names, [[0.0; 4]]).unwrap().summary();
        for name in names {
            let listed = summary.rows().iter().find(|row| row.name == name);
            assert_eq!(summary.row(name), listed);
        }
    }
}

#[test]
fn public_types_can_be_shown_cloned_and_shared() {
    use mc_diag::stan_csv::{FileWarning, Mark, Problem, Run};
    use mc_diag::*;
    fn ordinary<T: std::fmt::Debug + Clone + Send + Sync>() {}
    ordinary::<(
        Draws,
        Trace<'_>,
        Summary,
        Row,
        Warning,
        Undefined,
        RunningChain,
    )>();
    ordinary::<(Run, Mark, Problem, FileWarning)>();
}
