-- Refuses any word but the three rights that can be granted.
create or replace function pgaq_private.check_privilege(privilege text) returns void
language plpgsql stable as $$
begin
  if privilege is null or privilege not in ('enqueue', 'dequeue', 'manage') then
    raise exception '"%" is not a right on a queue', privilege
      using errcode = 'AQ006', hint = 'Use enqueue, dequeue or manage.';
  end if;
end $$;
