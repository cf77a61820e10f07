-- Sets `rc` to 1 if the source's payloads, after the transformation if one is named, fit the
-- destination queue, and otherwise to 0.
create or replace procedure dbms_aqadm.verify_queue_types(
  src_queue_name text,
  dest_queue_name text,
  destination text default null,
  inout rc anycompatible default null,
  transformation text default null
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(src_queue_name);
  link constant text := pgaq_oracle.link_name(destination);
  t pgaq_oracle.transformations;
  fits_destination boolean;
begin
  if link is null then
    perform pgaq_oracle.open_queue(dest_queue_name);
  end if;
  if transformation <> '' then
    t := pgaq_oracle.transformation(transformation);
  end if;
  fits_destination := pgaq.payload_types_match(
    q.name, pgaq_oracle.native_queue_name(dest_queue_name), link, as_type => t.to_type);
  rc := (fits_destination and coalesce(t.from_type = q.payload_type, true))::int;
exception when sqlstate 'AQ001' then
  perform pgaq_oracle.fail(24010,
    format('queue %s does not exist at %s', dest_queue_name, destination), 'Create it there.');
end $$;
