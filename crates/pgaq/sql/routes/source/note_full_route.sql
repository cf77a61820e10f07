-- Records that the destination, a ring, had no room for a batch. The daemon says so every other
-- second for as long as that lasts, so a note that is not renewed lapses.
create or replace function pgaq_gate.note_full_route(route uuid)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.open_route(route, 'manage');
  update pgaq_private.routes set found_full_at = clock_timestamp()
  where id = (select id from pgaq_private.routes where key = route for no key update skip locked);
end $$;

create or replace function pgaq_private.waits_for_room(r pgaq_private.routes)
returns boolean language sql as $$
  select (r.found_full_at > clock_timestamp() - interval '6 seconds') is true
$$;
