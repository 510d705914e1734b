"""The register of claims and contradictions."""
