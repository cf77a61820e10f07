package pgaq.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageEOFException;
import jakarta.jms.ObjectMessage;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;

/** JMS lets a program send a message that another provider has made. */
final class ForeignMessages {
    private ForeignMessages() {
    }

    /** A copy of the body, the properties, and the fields that the sender sets. */
    static PgaqMessage copy(Message foreign) throws JMSException {
        PgaqMessage copy = copyBody(foreign);
        for (Enumeration<?> names = foreign.getPropertyNames(); names.hasMoreElements();) {
            String name = (String) names.nextElement();
            copy.setObjectProperty(name, foreign.getObjectProperty(name));
        }
        copy.setJMSCorrelationID(foreign.getJMSCorrelationID());
        copy.setJMSType(foreign.getJMSType());
        copy.setJMSReplyTo(foreign.getJMSReplyTo());
        return copy;
    }

    private static PgaqMessage copyBody(Message foreign) throws JMSException {
        if (foreign instanceof TextMessage text) {
            return new PgaqTextMessage(text.getText());
        } else if (foreign instanceof ObjectMessage object) {
            return PgaqObjectMessage.of(object.getObject());
        } else if (foreign instanceof BytesMessage bytes) {
            bytes.reset();
            byte[] content = new byte[Math.toIntExact(bytes.getBodyLength())];
            bytes.readBytes(content);
            return new PgaqBytesMessage(content);
        } else if (foreign instanceof MapMessage map) {
            PgaqMapMessage copy = new PgaqMapMessage(Map.of());
            for (Enumeration<?> names = map.getMapNames(); names.hasMoreElements();) {
                String name = (String) names.nextElement();
                copy.setObject(name, map.getObject(name));
            }
            return copy;
        } else if (foreign instanceof StreamMessage stream) {
            return copyStream(stream);
        }
        return new PgaqMessage();
    }

    private static PgaqMessage copyStream(StreamMessage stream) throws JMSException {
        PgaqStreamMessage copy = new PgaqStreamMessage(List.of());
        stream.reset();
        try {
            while (true) {
                copy.writeObject(stream.readObject());
            }
        } catch (MessageEOFException end) {
            return copy;
        }
    }
}
