-- The rings that a hold or release is for. Naming none does not mean all of them.
create or replace function pgaq_private.rings_to_hold(ring text, pattern text, consumer text) returns setof pgaq_private.queues
language plpgsql as $$
begin
  if ring is null and pattern is null then
    raise exception 'no ring was named' using errcode = 'AQ006', hint = 'Give a name, or a LIKE pattern: ''%'' means every ring.';
  end if;
  return query select * from pgaq_private.rings_named(ring, pattern, 'manage') q
    where ring is not null or consumer is null or exists (select from pgaq_private.consumers_of(q) c where c.name = consumer);
end $$;
