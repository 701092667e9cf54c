//! An object that is being read: joins what a format describes to what a type needs.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::{Read, ReadOptions};
use crate::dense::{Form, Selection};
use crate::error::{Tuple, ensure, error};
use crate::formats::{Format, Stored, recognise, recognise_field};
use crate::mapper::{ContiguousOwned, Fill, SparseForm, SparseOwned, SparseParts};
use crate::raw::Node;
use crate::sparse::{Compressed, IndexTypes, SparseRequest, densify};
use crate::transfer::{Context, Monitor, Pick, View, ViewMut};
use crate::{Element, ElementType, Order, Result};

/// An object in a file, with the options for reading it. [`Read`] implementations are given one.
#[derive(Debug)]
pub struct Object<'a> {
    subject: Subject<'a>,
    options: &'a ReadOptions,
}

#[derive(Debug)]
enum Subject<'a> {
    Node(Node),
    /// One field of a compound dataset.
    Field(Node, &'a str),
    /// Already recognised and, if so asked, transposed.
    Matrix(&'a Stored),
    /// Nothing: it only notes which element type it is read as.
    Probe(&'a OnceLock<ElementType>),
}

impl<'a> Object<'a> {
    pub(super) fn new(node: Node, options: &'a ReadOptions) -> Self {
        Self { subject: Subject::Node(node), options }
    }

    pub(super) fn field(dataset: Node, field: &'a str, options: &'a ReadOptions) -> Self {
        Self { subject: Subject::Field(dataset, field), options }
    }

    pub(crate) fn recognised(matrix: &'a Stored, options: &'a ReadOptions) -> Self {
        Self { subject: Subject::Matrix(matrix), options }
    }

    /// The element type of `M`, if it is a matrix.
    pub(super) fn element_of<M: Read<L>, L>() -> Option<ElementType> {
        let (element, options) = (OnceLock::new(), &ReadOptions::new());
        let _ = M::read(&Object { subject: Subject::Probe(&element), options });
        element.into_inner()
    }

    /// The group or dataset. An attribute, or a block of a matrix, has none.
    pub fn node(&self) -> Result<&Node> {
        match &self.subject {
            Subject::Node(node) | Subject::Field(node, _) => Ok(node),
            Subject::Matrix(_) | Subject::Probe(_) => {
                Err(error!(Type, "expected a group, found a matrix"))
            }
        }
    }

    /// Reads a member of this group, with the same options.
    pub fn member<M: Read<L>, L>(&self, name: &str) -> Result<M> {
        let group = self.node()?.to_group()?;
        ensure!(
            self.options.requests.is_empty(),
            Shape,
            "a group has no rows or columns to select"
        );
        self.options.read(&group, name)
    }

    /// The format, and the matrix as the options show it.
    pub(crate) fn describe(&self) -> Result<(Format, Stored)> {
        let (format, stored) = match &self.subject {
            Subject::Field(dataset, field) => recognise_field(dataset, field, self.options.hints)?,
            _ => recognise(self.node()?, self.options.hints)?,
        };
        Ok((format, if self.options.transposed { stored.transposed() } else { stored }))
    }

    fn stored(&self) -> Result<Cow<'a, Stored>> {
        match self.subject {
            Subject::Matrix(stored) => Ok(Cow::Borrowed(stored)),
            _ => self.describe().map(|(_, stored)| Cow::Owned(stored)),
        }
    }

    fn select(&self, stored: &Stored, form: &Form, may_be_scalar: bool) -> Result<Selection> {
        let (shape, requests) = (stored.shape(), &self.options.requests);
        let may_be_scalar =
            may_be_scalar || matches!(stored, Stored::Dense(dense) if dense.may_be_scalar);
        if may_be_scalar && *form == Form::scalar() {
            let selection = Selection::new(
                &shape,
                stored.is_row(),
                requests,
                &Form::array(Order::RowMajor, None),
            )?;
            if View::len_of(&selection.shape) == 1 {
                return Ok(Selection { shape: Default::default(), ..selection });
            }
        }
        Selection::new(&shape, stored.is_row(), requests, form)
    }

    /// Checks all that can be checked before room for the result is made.
    fn plan(&self, form: &Form, element: &ElementType) -> Result<(Cow<'a, Stored>, Selection)> {
        if let Subject::Probe(noted) = self.subject {
            noted.get_or_init(|| element.clone());
        }
        let stored = self.stored()?;
        if !stored.values().is_verbatim(element) {
            stored.values().converter_to(element, self.options.lossy)?;
        }
        let selection = self.select(&stored, form, false)?;
        Ok((stored, selection))
    }

    pub(super) fn dense<M: ContiguousOwned<L>, L>(&self) -> Result<M> {
        let (stored, selection) = self.plan(&M::form(), &M::Elem::element_type())?;
        M::build(Fill::from_reader(&selection.shape, &|room| self.fill(&stored, &selection, room))?)
    }

    pub(super) fn read_into(&self, form: Form, target: ViewMut) -> Result<()> {
        let (stored, selection) = self.plan(&form.fixed_to(target.shape()), &target.0.element)?;
        self.fill(&stored, &selection, target)
    }

    fn fill(&self, stored: &Stored, selection: &Selection, mut room: ViewMut) -> Result<()> {
        if room.0.is_empty() {
            return Ok(());
        }
        if let (Stored::Dense(dense), [], None) =
            (stored, &self.options.requests[..], &self.options.progress)
            && dense.read_small(room.reborrow())?
        {
            return Ok(());
        }
        let room = room.with_shape(&selection.picked_shape());
        let read = match stored {
            Stored::Dense(dense) => {
                let monitor = Monitor::new(self.options.progress.as_ref(), room.0.len());
                dense.read(
                    &selection.picks,
                    room,
                    Context { lossy: self.options.lossy, monitor: monitor.as_ref(), check: None },
                )
            }
            Stored::Sparse(sparse) => {
                let picks = [selection.picks[0].clone(), selection.picks[1].clone()];
                densify(
                    sparse,
                    &self.request(picks, IndexTypes::working(usize::MAX), room.0.element.clone()),
                    room,
                )
            }
        };
        read.map_err(|error| error.map_position(|position| selection.stored_position(position)))
    }

    fn request(
        &self,
        picks: [Pick; 2],
        types: IndexTypes,
        element: ElementType,
    ) -> SparseRequest<'a> {
        let ReadOptions { lossy, progress, .. } = self.options;
        SparseRequest {
            picks,
            orientation: None,
            types,
            element,
            lossy: *lossy,
            progress: progress.as_ref(),
        }
    }

    pub(super) fn sparse<M: SparseOwned<L>, L>(&self) -> Result<M> {
        let matrix = self.compressed(M::FORM, IndexTypes::of::<M, L>(), M::Elem::element_type())?;
        Ok(M::assemble(SparseParts::new(matrix)))
    }

    pub(super) fn compressed(
        &self,
        form: SparseForm,
        types: IndexTypes,
        element: ElementType,
    ) -> Result<Compressed> {
        let (stored, selection) =
            self.plan(&Form::matrix(Order::RowMajor, None, None), &element)?;
        let shape = [selection.shape[0], selection.shape[1]];
        let picks = match &selection.picks[..] {
            [rows, columns] => [rows.clone(), columns.clone()],
            // A vector: its other axis has one index or none.
            [pick] if shape.contains(&0) => {
                shape.map(|len| if len == pick.len() { pick.clone() } else { Pick::all(len) })
            }
            [pick] if stored.is_row() => [Pick::all(1), pick.clone()],
            picks => [picks[0].clone(), Pick::all(1)],
        };
        let request = SparseRequest {
            orientation: form.orientation(shape)?,
            ..self.request(picks, types, element)
        };
        let read = match &*stored {
            Stored::Dense(dense) => dense.read_sparse(&request),
            Stored::Sparse(sparse) => sparse.read(&request),
        };
        read.map_err(|error| error.map_position(|position| selection.stored_position(position)))
    }

    pub(super) fn strings(&self, form: &Form) -> Result<Vec<String>> {
        let stored = self.stored()?;
        let Stored::Dense(dense) = &*stored else {
            return Err(error!(
                Type,
                "expected strings, found a sparse matrix of shape {}",
                Tuple(&stored.shape())
            ));
        };
        let mut picks = self.select(&stored, form, true)?.picks;
        if dense.order == Order::ColumnMajor {
            picks.reverse();
        }
        dense.array.pick_strings(&picks, self.options.progress.as_ref())
    }
}
