//! The layout of a Zarr store. `scripts/arviz` checks that ArviZ reads it.

use std::fs;
use std::path::Path;

use mc_diag::{Draws, Error, zarr};
use serde_json::{Value, json};
use tempfile::tempdir;

fn metadata(node: &Path) -> Value {
    serde_json::from_slice(&fs::read(node.join("zarr.json")).unwrap()).unwrap()
}

fn doubles(chunk: &Path) -> Vec<f64> {
    fs::read(chunk)
        .unwrap()
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| f64::from_le_bytes(bytes))
        .collect()
}

fn children(group: &Path) -> Vec<String> {
    let entries = fs::read_dir(group).unwrap().map(|entry| entry.unwrap());
    let folders = entries.filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> = folders
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// Two chains of `length` draws whose values count up.
fn counting(names: &[&str], length: usize) -> Draws {
    let size = names.len() * length;
    let chain = |chain: usize| Vec::from_iter((chain * size..(chain + 1) * size).map(|x| x as f64));
    Draws::new(names.iter().copied(), [0, 1].map(chain)).unwrap()
}

#[test]
fn elements_in_stans_order_become_a_row_major_array() {
    let (folder, names) = (
        tempdir().unwrap(),
        [
            "m[1,1]",
            "m[2,1]",
            "m[1,2]",
            "m[2,2]",
            "divergent__",
            "log_lik[1]",
        ],
    );
    let store = folder.path().join("fit.zarr");
    zarr::write(&counting(&names, 1), &store).unwrap();
    assert_eq!(
        children(&store),
        ["log_likelihood", "posterior", "sample_stats"]
    );
    assert_eq!(metadata(&store)["zarr_format"], 3);
    let m = metadata(&store.join("posterior/m"));
    assert_eq!(m["shape"], json!([2, 1, 2, 2]));
    assert_eq!(
        m["dimension_names"],
        json!(["chain", "draw", "m_dim_0", "m_dim_1"])
    );
    assert_eq!(
        doubles(&store.join("posterior/m/c/0/0/0/0")),
        [0.0, 2.0, 1.0, 3.0, 6.0, 8.0, 7.0, 9.0]
    );
    assert_eq!(
        metadata(&store.join("sample_stats/diverging"))["data_type"],
        "bool"
    );
    assert_eq!(
        doubles(&store.join("log_likelihood/log_lik/c/0/0/0")),
        [5.0, 11.0]
    );
}

#[test]
fn long_chains_are_cut_into_chunks() {
    let folder = tempdir().unwrap();
    // One draw more than a chunk holds, which makes two chunks, the second with a spare draw.
    let (store, length, step) = (folder.path().join("fit.zarr"), 58_255, 29_128);
    let names = Vec::from_iter((1..=9).map(|index| format!("b[{index}]")));
    let draws = counting(&Vec::from_iter(names.iter().map(String::as_str)), length);
    zarr::write(&draws, &store).unwrap();
    let grid = &metadata(&store.join("posterior/b"))["chunk_grid"];
    assert_eq!(grid["configuration"]["chunk_shape"], json!([2, step, 9]));
    let chunks = [0, 1].map(|chunk| doubles(&store.join(format!("posterior/b/c/0/{chunk}/0"))));
    assert_eq!(chunks[1].len(), 2 * step * 9);
    for ((chain, draw, element), value) in draws.array().unwrap().indexed_iter() {
        assert_eq!(
            chunks[draw / step][(chain * step + draw % step) * 9 + element],
            *value
        );
    }
}

#[test]
fn awkward_names_stay_inside_their_group() {
    let folder = tempdir().unwrap();
    let store = folder.path().join("fit.zarr");
    let names = ["../x", "chain", "b", "b[1]", "g[a,b]", "g[c,d]", "g_dim_0"];
    zarr::write_with_log_likelihood(&counting(&names, 0), &counting(&["y[1]"], 0), &store).unwrap();
    assert_eq!(
        children(&store.join("posterior")),
        [
            "%2E.%2Fx",
            "%63hain",
            "%67_dim_0",
            "b",
            "b[1]",
            "chain",
            "draw",
            "g",
            "g_dim_0"
        ]
    );
    assert_eq!(
        metadata(&store.join("posterior/g"))["shape"],
        json!([2, 0, 2])
    );
    assert_eq!(
        children(&store.join("log_likelihood")),
        ["chain", "draw", "y", "y_dim_0"]
    );
}

#[test]
fn nothing_is_overwritten_padded_or_left_half_written() {
    let folder = tempdir().unwrap();
    let (store, draws) = (folder.path().join("fit.zarr"), counting(&["x"], 2));
    assert!(matches!(
        zarr::write(&draws, folder.path()),
        Err(Error::Write { .. })
    ));
    let ragged = Draws::new(["x"], [vec![1.0], vec![]]).unwrap();
    assert!(matches!(
        zarr::write(&ragged, &store),
        Err(Error::UnequalChains { .. })
    ));
    assert!(matches!(
        zarr::write_with_log_likelihood(&draws, &ragged, &store),
        Err(Error::DifferentDraws { .. })
    ));
    assert!(matches!(
        zarr::write(&counting(&[&"x".repeat(5000)], 2), &store),
        Err(Error::Write { .. })
    ));
    assert!(children(folder.path()).is_empty());
}
