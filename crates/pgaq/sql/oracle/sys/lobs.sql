-- DBMS_LOB.READ, for text and for bytes. `amount` becomes what was read.
do $$
declare
  types text[];
begin
  foreach types slice 1 in array '{{text, varchar}, {bytea, bytea}}'::text[] loop
    execute format($ddl$
      create or replace procedure sys.read_lob(
        lob %s, inout amount numeric, start numeric, inout buffer %s
      ) language plpgsql as $body$
      begin
        if start > length(lob) then
          perform pgaq_oracle.fail_in_plsql(1403, 'no data found');
        end if;
        buffer := substr(lob, start::int, amount::int);
        amount := length(buffer);
      end $body$
    $ddl$, variadic types);
  end loop;
end $$;
