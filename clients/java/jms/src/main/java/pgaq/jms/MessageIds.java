package pgaq.jms;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HexFormat;
import java.util.Locale;

/**
 * A JMSMessageID is "ID:" and the Oracle layer's msgid: a tag of the database, and pgaq's id. Ids from before the
 * database had a tag share one, and a message that was imported from Oracle keeps its own.
 */
record MessageIds(long tag, long firstTagged) {
    /** Two columns for the constructor. They are null without the layer, and then no id is tagged. */
    static final String COLUMNS = start("database_tag") + ", " + start("first_tagged_id");
    private static final long SHARED_TAG = 0x7067617100000000L;
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private static String start(String sequence) {
        return """
                (select s.seqstart from pg_catalog.pg_sequence s join pg_catalog.pg_class c on c.oid = s.seqrelid
                 where c.relname = '%s' and c.relnamespace = pg_catalog.to_regnamespace('pgaq_oracle'))"""
                .formatted(sequence);
    }

    String of(long id) {
        return "ID:" + HEX.toHexDigits(tag == 0 || id < firstTagged ? SHARED_TAG : tag) + HEX.toHexDigits(id);
    }

    /** A copy that was propagated is a new message, though it has the headers of the old. */
    String of(long id, boolean isCopy, JsonNode headers) {
        JsonNode imported = headers.path("aq").path("msgid");
        return imported.isTextual() && !isCopy ? "ID:" + imported.asText().toUpperCase(Locale.ROOT) : of(id);
    }

    /** The same in a dequeue's condition. */
    String sql() {
        return """
                ('ID:' || upper(coalesce(case when original_id is null then headers -> 'aq' ->> 'msgid' end,
                  case when id < %d then '%s' else '%s' end || lpad(to_hex(id), 16, '0'))))"""
                .formatted(tag == 0 ? Long.MAX_VALUE : firstTagged, HEX.toHexDigits(SHARED_TAG), HEX.toHexDigits(tag));
    }
}
