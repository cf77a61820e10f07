-- The state that pgaq.job shows for a row in this state of pgaq_store.inspect.
create or replace function pgaq_private.job_state(state text, died_in int, death pgaq_private.death)
returns text language sql immutable as $$
  select case
    when died_in is not null then 'dead'
    when pgaq_private.is_cancelled(death) then 'cancelled'
    when state in ('in flight', 'leased') then 'running'
    else state
  end
$$;
