package pgaq.jms;

import com.fasterxml.jackson.core.JsonProcessingException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageFormatException;

final class PgaqRecordMessage extends PgaqTextMessage implements RecordMessage {
    PgaqRecordMessage(String json) {
        super(json);
    }

    static PgaqRecordMessage of(Object value) throws MessageFormatException {
        try {
            return new PgaqRecordMessage(Json.MAPPER.writeValueAsString(value));
        } catch (JsonProcessingException e) {
            throw Errors.badFormat(e);
        }
    }

    @Override
    public <T> T getBody(Class<T> wanted) throws JMSException {
        if (getText() == null || wanted.isAssignableFrom(String.class)) {
            return super.getBody(wanted);
        }
        try {
            return Json.MAPPER.readValue(getText(), wanted);
        } catch (JsonProcessingException e) {
            throw Errors.badFormat(e);
        }
    }
}
