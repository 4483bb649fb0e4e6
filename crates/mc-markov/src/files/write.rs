//! Writing a chain as a table, or its graph as DOT.

use std::io::{self, BufWriter, Write};

use csv::{ByteRecord, QuoteStyle, WriterBuilder};
use foldhash::HashSet;
use ryu::Buffer;

use super::Format;
use super::cell::{protected, whole};
use crate::error::Short;
use crate::{Error, MarkovChain, Result, Time};

impl<T: Time> MarkovChain<T> {
    /// Writes the chain so that reading it back gives the same entries, bit for bit.
    ///
    /// In CSV, a name that a spreadsheet would run as a formula gets an apostrophe before it,
    /// which reading removes.
    ///
    /// # Errors
    ///
    /// If writing fails, or a [`Format::Matrix`] would be too large to read back, or a
    /// [`Format::List`] would merge states whose names spell one number, such as 1 and 1.0.
    pub fn write(&self, writer: impl Write, format: Format) -> Result<()> {
        match format {
            Format::Matrix => {
                self.resources
                    .check_table("a dense matrix", self.states(), self.states())?
            }
            Format::List => self.check_numbers_differ()?,
            Format::MatrixMarket => {}
        }
        Ok(match format {
            Format::Matrix => self.write_matrix(self.csv().from_writer(writer)),
            Format::List => self.write_list(self.csv().from_writer(writer)),
            Format::MatrixMarket => self.write_market(BufWriter::new(writer)),
        }?)
    }

    /// Writes the graph of moves in Graphviz's DOT language. Recurrent states get a double outline.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn write_dot(&self, writer: impl Write) -> Result<()> {
        let mut out = BufWriter::new(writer);
        writeln!(out, "digraph chain {{")?;
        for state in 0..self.states() {
            let mut label = self.name(state);
            if self.names.is_some() {
                label = label
                    .replace('\\', r"\\")
                    .replace('"', r#"\""#)
                    .replace('&', "&amp;")
                    .replace(char::is_control, " ");
            }
            let outlines = 1 + u8::from(self.classes().of(state).closed);
            writeln!(
                out,
                "    {state} [label=\"{label}\", peripheries={outlines}];"
            )?;
        }
        for (from, to, value) in self.matrix().entries() {
            writeln!(out, "    {from} -> {to} [label=\"{:.4}\"];", Short(value))?;
        }
        writeln!(out, "}}")?;
        Ok(out.flush()?)
    }

    /// A list whose names are all whole numbers is read by their values.
    fn check_numbers_differ(&self) -> Result<()> {
        let names = self.names.iter().flat_map(|names| names.iter());
        let numbers: Option<Vec<u64>> = names.map(|name| whole(name)).collect();
        let mut seen = HashSet::default();
        let repeated = numbers
            .into_iter()
            .flatten()
            .position(|number| !seen.insert(number));
        repeated.map_or(Ok(()), |state| {
            Err(Error::Name {
                state,
                name: self.name(state),
            })
        })
    }

    /// Quotes the names if one holds what a reader could take for the separator.
    fn csv(&self) -> WriterBuilder {
        let mut names = self.names.iter().flat_map(|names| names.iter());
        let mut builder = WriterBuilder::new();
        if names.any(|name| name.contains([';', '|', '\t'])) {
            builder.quote_style(QuoteStyle::NonNumeric);
        }
        builder
    }

    /// Each state's name as a cell.
    fn name_cells(&self) -> Vec<String> {
        (0..self.states())
            .map(|state| protected(self.name(state)))
            .collect()
    }

    fn write_matrix(&self, mut out: csv::Writer<impl Write>) -> io::Result<()> {
        let (names, mut digits) = (
            self.names.is_some().then(|| self.name_cells()),
            Buffer::new(),
        );
        if let Some(names) = &names {
            out.write_field("state")?;
            out.write_record(names)?;
        }
        let mut record = ByteRecord::new();
        for from in 0..self.states() {
            record.clear();
            record.extend(names.as_ref().map(|names| &names[from]));
            for to in 0..self.states() {
                record.push_field(digits.format(self.get(from, to)).as_bytes());
            }
            out.write_byte_record(&record)?;
        }
        out.flush()
    }

    fn write_list(&self, mut out: csv::Writer<impl Write>) -> io::Result<()> {
        out.write_record([
            "from",
            "to",
            if T::CONTINUOUS { "rate" } else { "probability" },
        ])?;
        let (names, mut digits, mut record) = (self.name_cells(), Buffer::new(), ByteRecord::new());
        for from in 0..self.states() {
            let diagonal = T::CONTINUOUS.then(|| (from, self.get(from, from)));
            for (to, value) in diagonal.into_iter().chain(self.row(from)) {
                record.clear();
                record.extend([&names[from], &names[to], digits.format(value)]);
                out.write_byte_record(&record)?;
            }
        }
        out.flush()
    }

    fn write_market(&self, mut out: impl Write) -> io::Result<()> {
        let (states, mut digits) = (self.states(), Buffer::new());
        if self.is_sparse() {
            let diagonal = (0..states)
                .filter(|_| T::CONTINUOUS)
                .map(|state| (state, state, self.get(state, state)));
            let count = self.matrix().stored() + diagonal.clone().count();
            writeln!(
                out,
                "%%MatrixMarket matrix coordinate real general\n{states} {states} {count}"
            )?;
            for (from, to, value) in self.matrix().entries().chain(diagonal) {
                writeln!(out, "{} {} {}", from + 1, to + 1, digits.format(value))?;
            }
        } else {
            writeln!(
                out,
                "%%MatrixMarket matrix array real general\n{states} {states}"
            )?;
            for to in 0..states {
                (0..states)
                    .try_for_each(|from| writeln!(out, "{}", digits.format(self.get(from, to))))?;
            }
        }
        out.flush()
    }
}
