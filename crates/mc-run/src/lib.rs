//! Numbered blocks of work on threads, with one answer for one seed.
