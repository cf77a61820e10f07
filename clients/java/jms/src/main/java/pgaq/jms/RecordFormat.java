package pgaq.jms;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;

/** A queue of a composite type, which is what an Oracle object type becomes. The database checks the fields. */
record RecordFormat(String type) implements Format {
    @Override
    public Body pack(PgaqMessage message, ObjectNode headers) throws JMSException {
        if (message instanceof PgaqTextMessage text && text.getText() != null && Json.isDocument(text.getText())) {
            return new Body(text.getText(), null);
        } else if (message instanceof PgaqMapMessage map) {
            return new Body(JsonValues.object(map.entries(), JsonValues::plain).toString(), null);
        } else if (message instanceof PgaqObjectMessage object) {
            return new Body(PgaqRecordMessage.of(object.getObject()).getText(), null);
        }
        throw new MessageFormatException(
                "a queue of " + type + " takes a record, an object, a map, or the text of a JSON object");
    }

    @Override
    public PgaqMessage unpack(Body body, JsonNode headers) {
        return new PgaqRecordMessage(body.payload());
    }
}
