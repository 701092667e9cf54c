//! The two ends of a conversion.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use h5la::{
    Annotations, Complex, Element, ElementType, Export, ExportWriter, File, Info, Kind,
    Orientation, ReadOptions, Write, f16,
};
use ndarray::Array2;
use sprs::CsMat;

use super::dense;
use crate::destination::Destination;
use crate::input::Input;
use crate::terminal::Bar;
use crate::text;

/// How many values or entries are held at once.
pub const BLOCK_VALUES: usize = 2 << 20;

/// The matrix to convert, as the new file will show it.
pub struct Source<'a> {
    pub file: &'a File,
    pub path: &'a str,
    pub options: ReadOptions,
    pub info: Info,
    /// The same as in `info`, except that a vector is a matrix of one row or column.
    pub shape: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(input: &'a Input, path: &'a str, is_transposed: bool) -> Result<Self> {
        let (file, options) = (&input.file, input.options.clone());
        let options = if is_transposed { options.transposed() } else { options };
        let info = options.inspect(file, path)?;
        if let ElementType::Compound(record) = &info.element {
            let fields: Vec<_> =
                record.fields.iter().map(|field| format!("{path}/{}", field.name)).collect();
            bail!(
                "{path:?} in {:?} holds structs; give --path one of their fields: {}",
                input.path,
                text::some_of(&fields)
            );
        }
        ensure!(
            info.element.is_number() && !info.shape.is_empty(),
            "only matrices of numbers convert, and {path:?} in {:?} is {} of {}",
            input.path,
            text::shape(&info.shape),
            info.element
        );
        let shape = match info.shape[..] {
            [len] => {
                // Every number is a complex one, and only a row keeps its length without its rows.
                let rest: Array2<Complex<f64>> = options.clone().rows(0..0).read(file, path)?;
                if rest.ncols() == 1 { vec![len, 1] } else { vec![1, len] }
            }
            _ => info.shape.clone(),
        };
        Ok(Self { file, path, options, info, shape })
    }

    /// Those of the rows and of the columns.
    pub fn annotations(&self) -> Result<[Annotations; 2]> {
        let Self { file, path, options, .. } = self;
        Ok([options.row_annotations(file, path)?, options.col_annotations(file, path)?])
    }

    pub fn copy_to(&self, mut sink: Sink) -> Result<()> {
        let copy = match self.info.element {
            ElementType::Bool => Self::copy::<bool>,
            ElementType::I8 => Self::copy::<i8>,
            ElementType::I16 => Self::copy::<i16>,
            ElementType::I32 => Self::copy::<i32>,
            ElementType::I64 => Self::copy::<i64>,
            ElementType::U8 => Self::copy::<u8>,
            ElementType::U16 => Self::copy::<u16>,
            ElementType::U32 => Self::copy::<u32>,
            ElementType::U64 => Self::copy::<u64>,
            ElementType::F16 => Self::copy::<f16>,
            ElementType::F32 => Self::copy::<f32>,
            ElementType::F64 => Self::copy::<f64>,
            ElementType::ComplexF32 => Self::copy::<Complex<f32>>,
            ElementType::ComplexF64 => Self::copy::<Complex<f64>>,
            ref other => bail!("matrices of {other} do not convert"),
        };
        copy(self, &mut sink)?;
        sink.writer.finish().map_err(|error| cannot_write(sink.destination, &error))
    }

    fn copy<T: Element + Default>(&self, sink: &mut Sink) -> Result<()> {
        match self.info.kind {
            Kind::Dense(order) => dense::copy::<T>(self, order, sink),
            Kind::Sparse { .. } => self.copy_sparse::<T>(sink),
        }
    }

    fn copy_sparse<T: Element>(&self, sink: &mut Sink) -> Result<()> {
        let orientation = [Orientation::Rows, Orientation::Columns][sink.axis()];
        let options = sink.following(&self.options).scratch_folder(sink.destination.folder());
        options
            .sparse_tiles::<CsMat<T>, _>(self.file, self.path, orientation, BLOCK_VALUES)?
            .try_for_each(|tile| sink.writer.append(&tile?.1).map_err(|error| sink.failure(error)))
    }
}

/// The new file, which takes blocks in order along one axis.
pub struct Sink<'a> {
    writer: ExportWriter,
    destination: &'a Destination,
    bar: Bar,
    len: usize,
}

impl<'a> Sink<'a> {
    pub fn create(
        export: Export,
        source: &Source,
        is_sparse: bool,
        destination: &'a Destination,
    ) -> Result<Self> {
        let (draft, element): (PathBuf, _) = (destination.draft(), &source.info.element);
        let export = match source.info.kind {
            Kind::Sparse { nnz, .. } => export.max_entries(nnz),
            Kind::Dense(_) => export,
        };
        let writer = match source.shape[..] {
            [rows, columns] if is_sparse => export.create_sparse(draft, [rows, columns], element),
            _ if is_sparse => {
                bail!("--sparse is for matrices, not shape {}", text::shape(&source.shape))
            }
            _ => export.create_dense(draft, &source.shape, element),
        };
        let writer = writer.map_err(|error| cannot_write(destination, &error))?;
        Ok(Self {
            len: source.shape[writer.axis()],
            writer,
            destination,
            bar: Bar::new("converting"),
        })
    }

    pub fn axis(&self) -> usize {
        self.writer.axis()
    }

    /// Adds the block that ends at `end` of the axis.
    pub fn append<M: Write<L>, L>(&mut self, end: usize, block: &M) -> Result<()> {
        self.writer.append(block).map_err(|error| self.failure(error))?;
        self.bar.set(end as f64 / self.len as f64);
        Ok(())
    }

    /// A file for a dense source that is stored across the axis. Each block would need a pass over all
    /// of such a source, so one pass first copies it here, in parts that run along the axis.
    pub fn scratch(&self) -> Result<File> {
        File::create(self.destination.folder().join("scratch"))
            .map_err(|error| self.failure(error.into()))
    }

    /// Options with which a pass over the source shows its progress.
    pub fn following(&self, options: &ReadOptions) -> ReadOptions {
        self.bar.following(options)
    }

    /// The error for a failure in the new file or in the scratch file.
    pub fn failure(&self, error: h5la::Error) -> anyhow::Error {
        cannot_write(self.destination, &error)
    }
}

/// The library's own wording would name the draft, which the user never sees.
fn cannot_write(destination: &Destination, error: &h5la::Error) -> anyhow::Error {
    anyhow!("cannot write {:?}: {}", destination.name(), text::cause(error))
}
