-- Applies a route's transformation to as many of the messages as fit in a parcel. A message on
-- which it fails travels empty, with its fault, so that the handover record lists it with the
-- others that were rejected.
create or replace function pgaq_private.transform_parcel(
  c pgaq_private.consumers, messages pgaq.message[], max_bytes int,
  out transformed pgaq.message[], out faults text[]
) language plpgsql as $$
declare
  -- The messages were chosen by their size before the transformation, which may enlarge them.
  max_transformed_bytes constant bigint := 2::bigint * max_bytes;
  m pgaq.message;
  size bigint := 0;
begin
  foreach m in array messages loop
    begin
      m.payload := coalesce(
        pgaq_private.evaluate(
          c.compiled_transformation, m.payload, m.headers, m.priority, m.correlation),
        'null');
      faults := faults || null::text;
    exception when others or assert_failure then
      if not pgaq_gate.blames_message(sqlstate) then
        raise;
      end if;
      m.payload := null;
      faults := faults || ('the transformation failed: ' || pgaq_gate.rejection_reason(sqlerrm));
    end;
    m.bytes := null;
    transformed := transformed || m;

    -- A group is never cut in two.
    size := size + coalesce(pg_column_size(m.payload), 0);
    exit when size > max_transformed_bytes and m.group_id is null;
  end loop;
end $$;
