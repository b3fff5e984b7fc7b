"""The family-friendly score: the chats that are sent, the judges of the replies, and the arithmetic."""
