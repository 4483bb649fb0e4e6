//! The driver against a hand loop, and the gradient-free sampler against emcee.

mod black_box;
mod ising;

fn main() {
    if harness::wanted("ising") {
        ising::compare();
    }
    if harness::wanted("black-box") {
        black_box::compare();
    }
}
