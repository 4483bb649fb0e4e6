//! Importance sampling that finds its own proposal and says when to distrust it.
