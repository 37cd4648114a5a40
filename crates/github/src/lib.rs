//! The bot on GitHub: reads issues, and carries out the effects that the rules decide.
