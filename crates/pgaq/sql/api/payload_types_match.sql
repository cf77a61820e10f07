create or replace function pgaq.payload_types_match(
  queue text, to_queue text, link text default null, as_type regtype default null
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  source_shape constant text :=
    pgaq_private.shape(coalesce(as_type, (pgaq_private.open_queue(queue, 'any')).payload_type));
  l pgaq_private.links;
  far_shape text;
begin
  if link is null then
    return source_shape
      = pgaq_private.shape((pgaq_private.open_queue(to_queue, 'any')).payload_type);
  end if;

  l := pgaq_private.open_link(link, 'look behind a link');
  far_shape := (pgaq_private.far_shapes(l)).shapes ->> to_queue;
  if far_shape is null then
    raise exception 'queue "%" does not exist behind link "%"',
      left(to_queue, pgaq_gate.limit_of('name_length')), link
      using errcode = 'AQ001', hint = 'The link''s role needs a right on it. '
        'A daemon learns of a new queue there within a few seconds.';
  end if;
  return source_shape = far_shape;
end $$;

comment on function pgaq.payload_types_match is $doc$
Says whether two queues' payload types have the same field names and types, in the same order.

The types' own names, lengths and constraints do not count. `as_type` stands in for the type of
`queue`: give the type that a transformation makes. With a `link`, `to_queue` is in that database,
which is asked as by `test_link`.

It needs some right on each queue, and only the owner of pgaq may name a link. It raises `AQ001` if
a queue does not exist, and the errors of `test_link`.
$doc$;
