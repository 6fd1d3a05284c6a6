mod access;
mod clusters;
mod editing;
mod embeddings;
mod limits;
mod loading;
mod mapping;
mod w3c;
