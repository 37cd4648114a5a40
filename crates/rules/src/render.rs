//! Everything that reprobot says in public.
