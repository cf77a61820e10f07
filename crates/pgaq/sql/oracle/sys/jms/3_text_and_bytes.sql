-- The bodies of text and bytes messages. Programs read the fields directly, so as in Oracle a body
-- that is too long for a VARCHAR2 or a RAW goes in the LOB field.
do $$
declare
  longest_varchar2 constant int := 4000;
  longest_raw constant int := 2000;
  type text;
begin
  foreach type in array '{sys.aq$_jms_text_message, sys.aq$_jms_message}'::text[] loop
    execute format($ddl$
      create or replace procedure sys.set_text(inout self %1$s, payload text)
      language plpgsql as $body$
      begin
        self.text_len := coalesce(length(payload), 0);
        self.text_vc := case when octet_length(payload) <= %2$s then payload end;
        self.text_lob := case when octet_length(payload) > %2$s then payload end;
      end $body$;

      -- An INOUT argument must have its parameter's very type, hence both text and varchar.
      create or replace procedure sys.get_text(self %1$s, inout payload text)
      language sql as 'select coalesce(self.text_vc, self.text_lob)';

      create or replace procedure sys.get_text(self %1$s, inout payload varchar)
      language sql as 'select coalesce(self.text_vc, self.text_lob)'
    $ddl$, type, longest_varchar2);
  end loop;

  foreach type in array '{sys.aq$_jms_bytes_message, sys.aq$_jms_message}'::text[] loop
    execute format($ddl$
      create or replace procedure sys.set_bytes(inout self %1$s, payload bytea)
      language plpgsql as $body$
      begin
        self.bytes_len := coalesce(length(payload), 0);
        self.bytes_raw := case when length(payload) <= %2$s then payload end;
        self.bytes_lob := case when length(payload) > %2$s then payload end;
      end $body$;

      create or replace procedure sys.get_bytes(self %1$s, inout payload bytea)
      language sql as 'select coalesce(self.bytes_raw, self.bytes_lob)'
    $ddl$, type, longest_raw);
  end loop;
end $$;
