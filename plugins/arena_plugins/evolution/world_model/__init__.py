"""`world-model`: an autoencoder sees, a recurrent network predicts, and a linear map acts."""
