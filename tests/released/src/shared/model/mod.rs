//! `usher_shared::model`.

mod balancers;
mod classic;
mod instances;
mod records;
mod reports;
mod requests;
mod tags;
mod text;
mod values;
mod volumes;
